import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf, ifPresent } from "./errors.ts";
import { once } from "./once.ts";

/** The fields of /proc/PID/stat that follow the program's name. */
function statFields(pid: number): string[] | undefined {
  const line = ifPresent(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return line?.slice(line.lastIndexOf(")") + 2).split(" ");
}

export type ProcessRow = { pid: number; parent: number; group: number };

/** Every living process. Empty where there is no /proc. */
export function processTable(): ProcessRow[] {
  return (ifPresent(() => readdirSync("/proc")) ?? []).flatMap((name) => {
    const fields = /^\d+$/.test(name) ? statFields(Number(name)) : undefined;
    return fields && fields[0] !== "Z"
      ? [{ pid: Number(name), parent: Number(fields[1]), group: Number(fields[2]) }]
      : [];
  });
}

/** Names this process by its id and its start time, so that a later process with the same id is not taken for it. */
export const ownTag = once((): string => `${process.pid}.${statFields(process.pid)?.[19] ?? 0}`);

export function isAlive(tag: string): boolean {
  const [pid, started] = tag.split(".");
  if (started === "0") return sendSignal(Number(pid), 0);
  const fields = statFields(Number(pid));
  return fields !== undefined && fields[0] !== "Z" && fields[19] === started;
}

/** The user's terminal. A command that was started in a session of its own has none, so it takes its starter's. */
export function userTerminal(): string {
  const leader = Number(statFields(process.pid)?.[3]);
  const starter = [process.pid, process.ppid].includes(leader) && statFields(leader)?.[1];
  const device = starter && ifPresent(() => readlinkSync(`/proc/${starter}/fd/2`));
  return device && /^\/dev\/(pts\/|tty)\d+$/.test(device) ? device : "/dev/tty";
}

/** False when there is no such process. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
