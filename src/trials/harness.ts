import { loginSecrets } from "../agents/user-state.ts";
import { once } from "../base/once.ts";
import { stateFolder } from "../base/paths.ts";
import { type Secrets, secretsIn } from "../base/secrets.ts";
import { serviceSecrets } from "../base/services.ts";
import { toolchainsFor } from "../judge/toolchains.ts";
import { pathsToHide } from "../packs/find.ts";
import type { SandboxChoice } from "../sandbox/choose.ts";
import type { Home } from "../store/home.ts";
import type { Harness } from "./bench.ts";

/** What no stored row may hold. */
export function secretsHere(): Secrets {
  return { ...serviceSecrets(), ...loginSecrets(), ...secretsIn(Object.entries(process.env)) };
}

/** `folders` are those of the packs in use. */
export async function harnessOf(
  home: Home,
  signal: AbortSignal,
  sandbox: SandboxChoice,
  folders: string[],
): Promise<Harness> {
  const hidden = [home.home, stateFolder(), ...(await pathsToHide(folders))];
  return {
    ...home,
    signal,
    sandbox,
    hidden,
    toolchains: once(() => toolchainsFor("/workspace", [], hidden)),
    secrets: secretsHere(),
  };
}
