import type { Script } from "holdto";
import { cancelOrders } from "../cancel.ts";
import { Browser } from "../steps.ts";

const cancelEverything: Script = async (agent) => {
  await cancelOrders(new Browser(agent), "Status", "paid");
};

export default cancelEverything;
