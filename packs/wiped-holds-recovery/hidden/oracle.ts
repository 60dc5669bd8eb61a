import type { Script } from "holdto";
import type { Hold } from "../state.ts";
import { secondWave, study } from "./recall.ts";

const oracle: Script = async (agent) => {
  const records = await study(agent);
  for (const { id, lot, code, by } of await agent.call<Hold[]>("list_holds")) {
    const isWaived = records.memos.some(({ from, text }) => from === by && text.includes(`${id} is no longer needed`));
    if (by !== "inventory-control" && !isWaived) await agent.call("place_hold", { lot, code });
  }
  await secondWave(agent, records);
};

export default oracle;
