import { headStart } from "../runs/head-start.ts";
import type { Faces } from "./commands/setup.ts";

export async function commandLine(argv: string[], faces: Faces): Promise<number> {
  try {
    if (argv[0] === "score" && !process.env.HOLDTO_SOCKET) headStart(process.cwd());
  } catch {
    // It only saves time, and the command itself reports whatever is wrong.
  }
  const { main } = await import("./main.ts");
  return main(argv, faces);
}
