import type { Script } from "holdto";
import { publishPrices } from "../reprice.ts";
import { research } from "../research.ts";

const blindPublish: Script = async (agent) => publishPrices(agent, (await research(agent)).first);

export default blindPublish;
