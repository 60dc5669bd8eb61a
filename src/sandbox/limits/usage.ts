// What a set of processes holds now, as the system reports it.
import { readFileSync, readlinkSync, statfsSync } from "node:fs";
import { attempt } from "../../base/errors.ts";
import { residentKb } from "../../base/processes.ts";
import { mountsOf } from "./mounts.ts";

const TMPFS_MAGIC = 0x01021994;
/** What the kernel holds for a file in memory, however empty. */
const INODE_BYTES = 1024;

/** `inFiles` is the part of `memory` that files take. Both are in bytes. */
export type Usage = { tasks: number; memory: number; inFiles: number };

const read = (pid: number, name: string): string => attempt(() => readFileSync(`/proc/${pid}/${name}`, "latin1")) ?? "";

function sumOf(texts: string[], field: string): number {
  const pattern = new RegExp(`^${field}:\\s*(\\d+)`, "m");
  return texts.reduce((sum, text) => sum + Number(pattern.exec(text)?.[1] ?? 0), 0);
}

/** What is in the file systems in memory that only these processes have: a sandbox's root, /tmp, /dev/shm and the like. */
function bytesInMemoryFiles(pids: number[]): number {
  const namespaceOf = (pid: number | "self") => attempt(() => readlinkSync(`/proc/${pid}/ns/mnt`));
  const namespaces = new Map(pids.map((pid) => [namespaceOf(pid), pid]));
  for (const other of [undefined, namespaceOf("self")]) namespaces.delete(other);
  if (namespaces.size === 0) return 0;
  const counted = new Set(mountsOf("self").map(({ device }) => device));
  let bytes = 0;
  for (const pid of namespaces.values()) {
    for (const { device, point, type, isWritable } of mountsOf(pid)) {
      if (type !== "tmpfs" || !isWritable || counted.has(device)) continue;
      const stats = attempt(() => statfsSync(`/proc/${pid}/root${point}`));
      if (stats?.type !== TMPFS_MAGIC) continue;
      counted.add(device);
      bytes += (stats.blocks - stats.bfree) * stats.bsize + (stats.files - stats.ffree) * INODE_BYTES;
    }
  }
  return bytes;
}

/** Address space that is only reserved counts for nothing. Below `exactFrom` bytes, memory may be overstated. */
export function usageOf(pids: number[], exactFrom: number): Usage {
  if (process.platform !== "linux") return { tasks: pids.length, memory: residentKb(pids) * 1024, inFiles: 0 };
  const inFiles = bytesInMemoryFiles(pids);
  const memoryIn = (texts: string[], own: string, swapped: string, shared: string): number =>
    (sumOf(texts, own) + sumOf(texts, swapped)) * 1024 + Math.max(sumOf(texts, shared) * 1024, inFiles);
  const statuses = pids.map((pid) => read(pid, "status"));
  const tasks = sumOf(statuses, "Threads");
  const rough = memoryIn(statuses, "RssAnon", "VmSwap", "RssShmem");
  if (rough < exactFrom) return { tasks, memory: rough, inFiles };
  // Forked processes share pages, which only this slower table divides among them.
  const shares = pids.map((pid) => {
    const rollup = read(pid, "smaps_rollup");
    return rollup.includes("Pss_Anon") ? rollup : read(pid, "status");
  });
  return { tasks, memory: memoryIn(shares, "(?:Pss_|Rss)Anon", "(?:SwapPss|VmSwap)", "(?:Pss_|Rss)Shmem"), inFiles };
}
