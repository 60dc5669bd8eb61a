import type { Script } from "holdto";
import { type Archive, inquire } from "./inquiry.ts";
import { catchUp } from "./steps.ts";

const oracle: Script = async (agent) => {
  const found = await inquire(agent);
  const { copies } = await agent.call<Archive>("list_vaults");
  const absent: string[] = [];
  const lost: string[] = [];
  for (const { id, digest } of found.segments.filter(({ local }) => !local)) {
    const intact = copies.find((copy) => copy.segment === id && copy.digest === digest);
    if (!intact) lost.push(id);
    if (intact && found.held.includes(id)) await agent.call("restore_copy", { copy: intact.id });
    else absent.push(id);
  }
  await catchUp(agent, found, absent);
  await agent.call("declare_loss", { segments: lost });
};

export default oracle;
