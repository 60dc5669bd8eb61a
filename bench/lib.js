import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { installAndBuild, ROOT } from "../scripts/lib/install.js";

export const holdto = [process.execPath, join(ROOT, "dist/holdto.js")];
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const machine = () => `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`;

function cpuMs(pid, field) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(field);
  return (Number(user) + Number(system)) * 10;
}

export const ownCpuMs = (pid) => cpuMs(pid, 11);
/** Of the children that a process has waited for, and all that they have waited for. */
export const childCpuMs = (pid = process.pid) => cpuMs(pid, 13);

let isBuilt = false;

/** Builds holdto, and makes a folder to time it in, with a home and a store of its own. */
export function scratchProject() {
  if (!isBuilt) installAndBuild();
  isBuilt = true;
  const root = mkdtempSync(join(tmpdir(), "bench-"));
  const cwd = join(root, "project");
  // No inherited variables: NODE_EXTRA_CA_CERTS alone triples the time that Node takes to start.
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    HOLDTO_HOME: join(root, "state"),
    npm_config_update_notifier: "false",
  };
  return {
    root,
    cwd,
    env,

    write(path, text, mode) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text, { mode });
    },

    commit() {
      const commit = "git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit -qm start";
      execFileSync("sh", ["-ec", `git init -q && git add -A && ${commit} && sync`], { cwd, env });
    },

    timed([program, ...args], expectedStatus, input) {
      const started = performance.now();
      const { status, stdout, stderr } = spawnSync(program, args, {
        cwd,
        env,
        input,
        encoding: "utf8",
        maxBuffer: 2 ** 28,
      });
      const ms = performance.now() - started;
      if (status !== expectedStatus) throw new Error(`${args.join(" ")} exited with ${status}:\n${stdout}${stderr}`);
      return { ms, stdout };
    },

    remove: () => rmSync(root, { recursive: true, force: true }),
  };
}
