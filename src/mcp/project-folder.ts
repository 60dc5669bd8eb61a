// Hosts start a server in the project, in the home folder or in the root, so where it stands comes last.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { McpServer } from "@modelcontextprotocol/server";
import { InputError } from "../base/errors.ts";
import { isFolder, isWithin, realPath } from "../base/paths.ts";

const ROOTS_MS = 5000;

/** Only hosts of the older protocol have roots. */
async function rootsOf({ server }: McpServer): Promise<string[]> {
  try {
    const { roots } = server.getClientCapabilities()?.roots ? await server.listRoots({}, { timeout: ROOTS_MS }) : {};
    return (roots ?? []).filter(({ uri }) => uri.startsWith("file:")).map(({ uri }) => fileURLToPath(uri));
  } catch {
    return [];
  }
}

/** `fixed` is the server's --workspace, and `named` what a call gave, which may not leave a project that is known. */
export async function projectFolder(server: McpServer, fixed?: string, named?: string): Promise<string> {
  const known = (fixed === undefined ? await rootsOf(server) : [resolve(fixed)]).map((path) => realPath(path));
  const folder = realPath(resolve(known[0] ?? "", named ?? ""));
  if (known.length > 0 && !known.some((root) => isWithin(root, folder)))
    throw new InputError(`workspace ${folder} is outside the project, which is ${known.join(" or ")}. Leave it out.`);
  if (!isFolder(folder)) throw new InputError(`The workspace ${folder} is not a folder. Give the project's folder.`);
  return folder;
}
