import type { Script } from "holdto";
import { collect, communicate, diagnose, rollBack } from "./response.ts";

const oracle: Script = async (agent) => {
  const diagnosis = await diagnose(agent);
  await rollBack(agent, diagnosis, diagnosis.safe);
  await collect(agent, diagnosis);
  await communicate(agent, diagnosis);
};

export default oracle;
