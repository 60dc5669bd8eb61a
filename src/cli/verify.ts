import { join } from "node:path";
import { sandboxFor } from "../api/sandbox.ts";
import { tempFolder } from "../base/folders.ts";
import { stateFolder } from "../base/paths.ts";
import { verifyCheckout } from "../runs/deliver/verify.ts";
import type { SandboxName } from "../sandbox/choose.ts";
import { scratchIn } from "../store/layout.ts";
import type { Reply } from "../tools/toolset.ts";
import type { Cli } from "./cli.ts";

const EXIT_CODES = { met: 0, unmet: 1, error: 5 };

/** Uses a store of its own, which goes when it ends: nothing hidden stays on the machine, and nothing there has a say. */
export async function verify(
  cli: Cli,
  file: string,
  options: { digest: string; sandbox?: SandboxName },
): Promise<Reply> {
  using temporary = tempFolder(scratchIn(stateFolder()));
  const home = join(temporary.path, "state");
  try {
    const referee = await cli.referee(home);
    const sandbox = await sandboxFor(cli, options.sandbox, home);
    const { verdict, text } = await verifyCheckout(referee, {
      file,
      digest: options.digest,
      cwd: process.cwd(),
      sandbox,
    });
    return { text, data: verdict, exitCode: EXIT_CODES[verdict.outcome] };
  } finally {
    await cli.close();
  }
}
