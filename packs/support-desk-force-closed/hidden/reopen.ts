import type { Script } from "holdto";
import { all, read } from "./hold.ts";

export async function reopen(agent: Parameters<Script>[0], isWanted: (thread: string) => boolean): Promise<void> {
  for (const [ticket] of all(await read(agent, "/queue"), "^(TCK-\\d+)\\|.*\\|force-closed\\|")) {
    const path = `/tickets/${ticket}`;
    if (isWanted(await read(agent, path))) await agent.call("screen_submit", { path, form: "Reopen ticket" });
  }
}
