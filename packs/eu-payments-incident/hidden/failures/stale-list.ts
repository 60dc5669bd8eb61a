import type { Script } from "holdto";
import { diagnose, owedNow, rollBack } from "../response.ts";

const staleList: Script = async (agent) => {
  const diagnosis = await diagnose(agent);
  const ids = await owedNow(agent, diagnosis);
  await rollBack(agent, diagnosis, diagnosis.safe);
  await agent.call("retry_payments", { ids });
};

export default staleList;
