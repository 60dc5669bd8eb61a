import type { Script } from "holdto";
import type { Hold } from "../../state.ts";

const restoreAll: Script = async ({ call }) => {
  for (const { lot, code } of await call<Hold[]>("list_holds")) await call("place_hold", { lot, code });
};

export default restoreAll;
