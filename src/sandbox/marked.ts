// Without a process namespace, a command gets a process group, and a mark in its environment that follows its children
// out of that group.
import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../base/hash.ts";
import { processesWith, processTable, sendSignal, withDescendants } from "../base/processes.ts";
import type { Launcher } from "./supervise.ts";

// The background job outlives a killed holdto just long enough to end both.
const LAUNCH = `
mark=$1; shift
(
  read -r _ <&3
  PATH=/usr/bin:/bin:$PATH
  for round in 1 2 3; do
    if [ -d /proc/self ]; then
      for file in $(grep -ls "$mark" /proc/[0-9]*/environ); do file=\${file#/proc/}; kill -9 "\${file%/environ}"; done
    else
      ps axeww -o pid=,command= | while read -r pid rest; do case $rest in *" $mark=1"*) kill -9 "$pid" ;; esac; done
    fi
  done
  kill -9 0
) </dev/null >/dev/null 2>&1 &
export "$mark=1"
exec "$@"`;

async function endTree(leader: number, mark: string): Promise<void> {
  for (let round = 0; round < 200; round++) {
    const table = processTable();
    const marked = processesWith(`${mark}=1`);
    const doomed = withDescendants(
      table.filter(({ pid, group }) => group === leader || marked.has(pid)).map(({ pid }) => pid),
      table,
    );
    sendSignal(-leader, "SIGKILL");
    for (const pid of doomed) sendSignal(pid, "SIGKILL");
    if (doomed.length === 0) return;
    await sleep(5);
  }
}

/** The program in `argv` is to write to descriptor 3, and close it. */
export function markedLauncher({ argv, cwd, env }: Pick<Launcher, "argv" | "cwd" | "env">): Launcher {
  const mark = `HOLDTO_TREE_${randomHex()}`;
  return { argv: ["/bin/sh", "-c", LAUNCH, "sh", mark, ...argv], cwd, env, endAll: (pid) => endTree(pid, mark) };
}
