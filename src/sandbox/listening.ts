import { readFileSync } from "node:fs";
import { ifPresent } from "../base/errors.ts";

/** The TCP ports on which something on this machine listens, from the kernel's tables. Nothing is connected to. */
export function listeningPorts(): number[] {
  const tables = ["tcp", "tcp6"].map((name) => ifPresent(() => readFileSync(`/proc/net/${name}`, "utf8")) ?? "");
  const rows = tables.join("").matchAll(/^ *\d+: \w+:(\w{4}) \S+ 0A /gm);
  return [...new Set(Array.from(rows, ([, port = ""]) => Number.parseInt(port, 16)))];
}
