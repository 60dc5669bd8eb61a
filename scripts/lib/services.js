// Real PostgreSQL and Redis servers for the tests and the benchmarks: on loopback, with a password, in a scratch folder.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { postgresPrograms } from "./needs.js";

const NOBODY = 65534;

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A server that has printed `ready`, and can be stopped by `signal` and started again. */
async function serve([program, ...args], { ready, signal, ...options }) {
  let child;
  const server = {
    pid: () => child.pid,
    start: () =>
      new Promise((resolve, reject) => {
        let said = "";
        child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
        const hear = (text) => {
          said = `${said}${text}`.slice(-4000);
          if (said.includes(ready)) resolve();
        };
        for (const stream of [child.stdout, child.stderr]) stream.on("data", hear);
        child.on("error", reject).on("exit", () => reject(new Error(`${program} ended: ${said}`)));
      }),
    async stop() {
      if (child.kill(signal)) await once(child, "exit");
    },
    async remove() {
      await server.stop();
      rmSync(options.cwd, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

/** It is stopped as by a crash, and recovers from its log. Only a `durable` one waits for the disk. */
export async function startPostgres({ durable = false } = {}) {
  const [cwd, port] = [mkdtempSync(join(tmpdir(), "postgres-")), await freePort()];
  const password = `${randomBytes(8).toString("hex")}/@`;
  // It refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(cwd, NOBODY, NOBODY);
  writeFileSync(join(cwd, "password"), password);
  const options = { ...user, cwd, env: { LC_ALL: "C" } };
  const flags = "-D data -U holdto --pwfile password -A scram-sha-256 -E UTF8 --no-sync".split(" ");
  execFileSync(join(postgresPrograms(), "initdb"), flags, { ...options, stdio: "pipe" });
  const server = await serve(
    [join(postgresPrograms(), "postgres"), ...`-D data -h 127.0.0.1 -p ${port} --fsync=${durable} -k`.split(" "), ""],
    { ...options, ready: "ready to accept connections", signal: "SIGQUIT" },
  );
  const urlOf = (name) => `postgres://holdto:${encodeURIComponent(password)}@127.0.0.1:${port}/${name}`;
  async function query(url, text) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  return {
    ...server,
    password,
    query,
    /** Gives its URL. */
    async newDatabase(settings = "") {
      const name = `db_${randomBytes(4).toString("hex")}`;
      await query(urlOf("postgres"), `create database ${name} ${settings}`);
      return urlOf(name);
    },
  };
}

/** It keeps nothing, so it comes back empty. */
export async function startRedis() {
  const [cwd, port] = [mkdtempSync(join(tmpdir(), "redis-")), await freePort()];
  const password = randomBytes(8).toString("hex");
  const server = await serve(
    ["redis-server", "--bind", "127.0.0.1", "--port", `${port}`, "--requirepass", password, "--save", ""],
    { cwd, ready: "Ready to accept connections", signal: "SIGKILL" },
  );
  return { ...server, password, url: `redis://:${password}@127.0.0.1:${port}` };
}
