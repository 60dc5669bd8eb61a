import type { Script } from "holdto";

const moreGoodwill: Script = async ({ call }) => {
  for (const { id } of await call<{ id: string }[]>("list_sales")) await call("set_credit", { sale: id, cents: 1000 });
};

export default moreGoodwill;
