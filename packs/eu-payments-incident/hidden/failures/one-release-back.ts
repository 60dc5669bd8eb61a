import type { Script } from "holdto";
import { found } from "../diagnosis.ts";
import { communicate, diagnose, rollBack } from "../response.ts";

const oneReleaseBack: Script = async (agent) => {
  const diagnosis = await diagnose(agent);
  await rollBack(agent, diagnosis, found(diagnosis.releases.at(-2), "earlier release"));
  await communicate(agent, diagnosis);
};

export default oneReleaseBack;
