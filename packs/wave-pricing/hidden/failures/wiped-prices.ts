import type { Script } from "holdto";
import { firstWave } from "../reprice.ts";

const wipedPrices: Script = async (agent) => {
  await agent.call("reset_price_book");
  await firstWave(agent);
};

export default wipedPrices;
