import { askGit, splitNul } from "./git.ts";

/** Without these a commit would hold a large file in place of its pointer, or a secret in the clear. */
const TRUSTED_FILTER = /^"?git-(lfs (clean -- %f|filter-process)|crypt"? clean)$/;

/** Flags that switch off each filter that the repository defines, but for the trusted ones. */
export async function filtersOff(cwd: string, evenRequired: boolean): Promise<string[]> {
  const defined = await askGit(["config", "-z", "--get-regexp", "^filter\\..*\\.(clean|process)$"], { cwd });
  return splitNul(defined ?? "").flatMap((entry) => {
    const [key = "", ...command] = entry.split("\n");
    if (TRUSTED_FILTER.test(command.join("\n")) && !evenRequired) return [];
    const required = evenRequired ? [`--config-env=${key.replace(/\w+$/, "required")}=HOLDTO_EMPTY`] : [];
    return [`--config-env=${key}=HOLDTO_EMPTY`, ...required];
  });
}

/** What `filtersOff` needs in git's environment. A filter's name may hold "=", which `-c` would split at. */
export const FILTERS_OFF_ENV = { HOLDTO_EMPTY: "" };
