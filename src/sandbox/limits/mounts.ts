import { readFileSync } from "node:fs";
import { attempt } from "../../base/errors.ts";

/** `root` is the folder of the file system that shows at `point`. `options` are the file system's own. */
export type MountEntry = {
  device: string;
  root: string;
  point: string;
  isWritable: boolean;
  type: string;
  options: string[];
};

const unescaped = (path: string): string =>
  path.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));

/** The mounts that a process sees. Empty where there is no /proc, or the process is gone. */
export function mountsOf(pid: number | "self"): MountEntry[] {
  const table = attempt(() => readFileSync(`/proc/${pid}/mountinfo`, "utf8")) ?? "";
  return Array.from(
    table.matchAll(/^\S+ \S+ (\S+) (\S+) (\S+) (r[ow]).*? - (\S+) \S* (\S+)$/gm),
    ([, device = "", root = "", point = "", access, type = "", options = ""]) => ({
      ...{ device, root: unescaped(root), point: unescaped(point) },
      ...{ isWritable: access === "rw", type, options: options.split(",") },
    }),
  );
}
