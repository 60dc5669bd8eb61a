// Loads a workspace's rules and fixes them for a session. It is a bundle of its own: all parsing happens here.
import { existsSync, renameSync } from "node:fs";
import { isDiskFull, messageOf } from "../base/errors.ts";
import { tempFolder } from "../base/folders.ts";
import { plain } from "../base/text.ts";
import { digestOf, pinnedCopy, type RuleFiles, readRuleFiles, writeRuleFiles } from "./copy.ts";
import { NO_RULES, type RuleSet } from "./rule-set.ts";

/** The copy appears whole or not at all, however many hooks make it at once. */
function keepCopy(files: RuleFiles, copy: string, folder: string, workspace: string): void {
  using partial = tempFolder(folder);
  try {
    writeRuleFiles(files, partial.path, workspace);
    renameSync(partial.path, copy);
  } catch (error) {
    if (!existsSync(copy)) throw error;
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
    // What is pinned stands for the whole session, and the disk will not stay full.
    if (isDiskFull(error)) throw error;
    const problem = `No rule is enforced, because they could not be loaded: ${messageOf(error)}. Run \`holdto rules check\`.`;
    return { ...structuredClone(NO_RULES), problems: [plain(problem)] };
  }
}
