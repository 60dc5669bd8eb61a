// Loads a workspace's rules and fixes them for a session. It is a bundle of its own: all parsing happens here.
import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../base/errors.ts";
import { removeAll } from "../base/folders.ts";
import { plain } from "../base/text.ts";
import { digestOf, pinnedCopy, type RuleFiles, readRuleFiles, writeRuleFiles } from "./copy.ts";
import { NO_RULES, type RuleSet } from "./rule-set.ts";

/** The copy appears whole or not at all, however many hooks make it at once. */
function keepCopy(files: RuleFiles, copy: string, folder: string, workspace: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const partial = mkdtempSync(join(folder, "partial-"));
  try {
    writeRuleFiles(files, partial, workspace);
    renameSync(partial, copy);
  } catch (error) {
    if (!existsSync(copy)) throw error;
  } finally {
    removeAll(partial);
  }
}

/** Copies the rules into `folder`, which is private to the session. What is wrong with them is in `problems`. */
export async function pinRules(workspace: string, folder: string): Promise<RuleSet> {
  const files = readRuleFiles(workspace);
  if (files.folders.length + files.leftOut.length === 0) return structuredClone(NO_RULES);
  try {
    const digest = digestOf(files);
    const copy = pinnedCopy(folder, digest);
    keepCopy(files, copy, folder, workspace);
    const loaded = (await import("./load/load.ts")).loadRules(files, copy, workspace);
    return { ...loaded, digest, problems: loaded.problems.map(plain) };
  } catch (error) {
    const problem = `No rule is enforced, because they could not be loaded: ${messageOf(error)}. Run \`holdto rules check\`.`;
    return { ...structuredClone(NO_RULES), problems: [plain(problem)] };
  }
}
