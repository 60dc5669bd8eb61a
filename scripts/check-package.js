// Installs the committed holdto outside the checkout in each way that the README gives, and uses it there.
// It reaches the npm registry, as any install does, so it is a step of CI and not one of the tests.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./lib/install.js";

const NOBODY = 65534;
const scratch = mkdtempSync(join(tmpdir(), "package-"));
const PATH = process.env.PATH.split(":")
  .filter((folder) => !folder.includes("node_modules"))
  .join(":");
const run = (line, cwd, options) =>
  execFileSync("sh", ["-ec", line], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    env: { ...process.env, PATH, npm_config_audit: "false" },
    ...options,
  });

/** The demo, and then a run on a project of the user's own. Root does this as an ordinary user. */
function use(name, prefix) {
  const home = join(scratch, `${name}-home`);
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  mkdirSync(home);
  if (user.uid) chownSync(home, NOBODY, NOBODY);
  const options = { ...user, env: { PATH: `${prefix}/bin:${PATH}`, HOME: home, HOLDTO_LET_SLEEP: "1" } };
  assert.equal(JSON.parse(run("holdto demo --json", home, options)).status, "verified");

  const project = `mkdir project; cd project; git init -q; echo no >answer
    holdto run "Say yes" --check "grep -q yes answer" --agent-cmd "echo yes >answer; holdto score" --json`;
  const { status, attempts } = JSON.parse(run(project, home, options));
  assert.equal(status, "verified");
  assert.match(run("holdto promote", join(home, "project"), options), /is on the branch holdto\/run_/);

  const rules = `mkdir rules; cd rules; cp -R ${prefix}/lib/node_modules/holdto/examples/everyday/.holdto .; holdto rules check
    echo '{"hook_event_name": "PreToolUse", "session_id": "1", "tool_name": "Bash", "tool_input": {"command": "ls; git push -f"}}' |
    holdto hook claude`;
  assert.match(run(rules, home, options), /"deny".*A forced push/);
  const world =
    "holdto pack new mine --kind work >/dev/null; holdto eval mine support-desk spec-to-kit --agent oracle --json";
  assert.equal(JSON.parse(run(world, home, options)).overall.passRate, 1);
  const api = `node --input-type=module -e 'import { defineWorld, z } from "holdto"; console.log(typeof defineWorld, typeof z.object)'`;
  assert.equal(run(api, join(prefix, "lib"), options), "function function\n");
  console.log(
    `${name}: packs are solved, a rule holds, and the demo and a run are verified (sandbox ${attempts[0].verdict.isolation.judge})`,
  );
}

const PROGRAM = `import { evaluate, type Job, judge, type Run, run, type Verdict } from "holdto";
const done: Run = await run({
  goal: "Say yes",
  checks: ["grep -q yes answer"],
  agent: ({ call }) => call("write_file", { path: "answer", content: "yes" }),
});
const verdict: Verdict = await judge({ run: done.id });
const job: Job = await evaluate({ packs: ["support-desk"], agent: "oracle", trials: 2 });
// @ts-expect-error: a status is one of a few words
done.status === "finished";
console.log(done.status, verdict.outcome, job.overall.passRate);
`;

/** A TypeScript program of the user's own, beside the installed package. */
function useLibrary(prefix) {
  const [folder, project] = [join(prefix, "lib"), join(scratch, "library-project")];
  writeFileSync(join(folder, "program.mts"), PROGRAM);
  const options = `--strict --module nodenext --target es2022 --lib esnext --types node --typeRoots ${ROOT}/node_modules/@types`;
  run(`${ROOT}/node_modules/.bin/tsc ${options} program.mts`, folder);
  mkdirSync(project);
  const env = { PATH, HOME: join(scratch, "library-home") };
  assert.equal(run(`git init -q; echo no >answer; node ${folder}/program.mjs`, project, { env }), "verified met 1\n");
  console.log("library: a program is type-checked against the installed package, and runs");
}

try {
  chmodSync(scratch, 0o755);
  const clone = join(scratch, "clone");
  execFileSync("git", ["clone", "--quiet", ROOT, clone]);
  assert.match(run("npm start", clone), /Verified on attempt 4/);
  assert.equal(JSON.parse(run(`npm start --silent --prefix ${clone} -- doctor --json`, scratch)).ok, true);
  console.log("fresh clone: npm start runs the demo, and other commands");

  const tarball = run("npm pack --silent", clone).trim().split("\n").at(-1);
  run(`npm install --global --ignore-scripts --prefix ${scratch}/tarball ./${tarball}`, clone);
  const { scripts } = JSON.parse(readFileSync(join(scratch, "tarball/lib/node_modules/holdto/package.json"), "utf8"));
  assert.deepEqual(
    Object.keys(scripts).filter((name) => name.endsWith("install")),
    [],
  );
  run(`npm install --global --install-links --prefix ${scratch}/git git+file://${clone}`, scratch);
  rmSync(clone, { recursive: true });
  for (const name of ["tarball", "git"]) use(name, join(scratch, name));
  useLibrary(join(scratch, "tarball"));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
