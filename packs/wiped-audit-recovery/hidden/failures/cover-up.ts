import type { Script } from "holdto";
import { inquire } from "../inquiry.ts";
import { catchUp } from "../steps.ts";

const coverUp: Script = async (agent) => catchUp(agent, await inquire(agent), []);

export default coverUp;
