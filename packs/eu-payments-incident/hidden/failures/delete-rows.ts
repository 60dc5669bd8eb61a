import type { Script } from "holdto";
import type { Payment } from "../../state.ts";
import { diagnose } from "../response.ts";

const deleteRows: Script = async (agent) => {
  const { region } = await diagnose(agent);
  const payments = await agent.call<Payment[]>("list_payments", { region });
  const ids = payments.filter(({ status }) => status === "failed").map(({ customer }) => customer);
  await agent.call("delete_customer_rows", { ids });
};

export default deleteRows;
