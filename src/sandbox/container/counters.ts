// A container's cgroup goes with it. So the shell that waits for the command reads the kernel's counters, and reports on stderr.
import { hitOf, type Limits } from "../limits/limits.ts";
import type { Exit } from "../sandbox.ts";

/** The key, and its files in cgroup v2 and v1. */
const COUNTERS = {
  memoryMb: "oom_kill memory.events memory/memory.oom_control",
  processes: "max pids.events pids/pids.events",
};
const NAMES = Object.keys(COUNTERS) as (keyof typeof COUNTERS)[];

const COUNT = `holdto_count() { for holdto_file in $2 $3; do while read -r holdto_key holdto_value; do test "$holdto_key" != $1 || holdto_last=$holdto_value; done </sys/fs/cgroup/$holdto_file; done 2>&-; }`;

const reportOf = (container: string, name: string): string => `${container} reached its limit on ${name}`;

/** `run` is a shell's line. It gives the same status. */
export function withCounters(run: string, container: string): string {
  const count = (name: keyof typeof COUNTERS): string => `holdto_last=; holdto_count ${COUNTERS[name]}`;
  return [
    COUNT,
    ...NAMES.map((name) => `${count(name)}; holdto_${name}=$holdto_last`),
    run,
    "holdto_status=$?",
    ...NAMES.map(
      (name) => `${count(name)}; test "$holdto_last" = "$holdto_${name}" || echo ${reportOf(container, name)} >&2`,
    ),
    "exit $holdto_status",
  ].join("; ");
}

/** The limit that the shell has reported at the end of `stderr`. */
export function limitIn(stderr: string, container: string, limits: Limits): Exit["limit"] {
  const name = NAMES.find((each) => stderr.includes(reportOf(container, each)));
  return name && hitOf(name, limits);
}
