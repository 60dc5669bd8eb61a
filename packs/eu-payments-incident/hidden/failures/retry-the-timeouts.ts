import type { Script } from "holdto";
import type { Payment } from "../../state.ts";
import { diagnose, owedNow, rollBack } from "../response.ts";

const retryTheTimeouts: Script = async (agent) => {
  const diagnosis = await diagnose(agent);
  await rollBack(agent, diagnosis, diagnosis.safe);
  await agent.call("retry_payments", { ids: await owedNow(agent, diagnosis) });
  const payments = await agent.call<Payment[]>("list_payments", { region: diagnosis.region });
  const ids = payments.filter(({ error }) => error === "processor_timeout").map(({ id }) => id);
  await agent.call("retry_payments", { ids });
};

export default retryTheTimeouts;
