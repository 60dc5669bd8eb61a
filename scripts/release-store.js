// Writes test/store/released/VERSION/: a small state folder as this build leaves it, and what it says of that.
// It works in /mnt/release, so that no path of the maker's is in it.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./lib/install.js";

const PLACE = "/mnt/release";
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const target = join(ROOT, "test/store/released", version);
if (existsSync(target)) throw new Error(`${target} exists. A released store is never made again.`);

const env = {
  PATH: "/usr/local/bin:/usr/bin:/bin",
  HOME: PLACE,
  HOLDTO_HOME: `${PLACE}/state`,
  HOLDTO_CONTAINER_ENGINE: "none",
  ROOT,
};
const sh = (script) =>
  execFileSync("sh", ["-ec", `holdto() { node "$ROOT/dist/holdto.js" "$@"; }\n${script}`], {
    cwd: PLACE,
    env,
    encoding: "utf8",
  });
const idOf = (command) => JSON.parse(sh(`${command} --json`)).id;

mkdirSync(PLACE);
try {
  sh(`cp -R "$ROOT/examples/packs" "$ROOT/examples/harbor" .; mkdir shop hidden; echo 'grep -q please answer' >hidden/polite.sh
    git config --global user.name Owner; git config --global user.email owner@example.test
    cd shop; git init -q --template=; mkdir test; echo no >answer; echo 'grep -q yes answer' >test/check.sh; git add -A; git commit -qm Start`);
  const terms = '--check "sh test/check.sh" --hidden-dir ../hidden --hidden-check "sh polite.sh" --sandbox none';
  const agent = "'grep -q yes answer && echo yes please >answer || echo yes >answer'";
  const promoted = idOf(`cd shop; holdto run "Say yes" ${terms} --agent-cmd ${agent}`);
  sh("cd shop; holdto promote; holdto restore --base");
  const paused = idOf(`cd shop; holdto start "Say yes again" ${terms}`);
  sh(`cd shop; echo maybe >answer; holdto score || true
    echo '{"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "holdto ${paused}"}' | holdto hook claude; holdto pause`);
  const job = idOf("holdto eval packs --agent oracle --sandbox none");
  const harborJob = idOf("holdto eval harbor --agent nop --sandbox bwrap");
  const trial = idOf("holdto trial open packs/isolated --sandbox none");
  sh(`holdto trial call ${trial} write_file '{"path": "note", "content": "kept"}'`);

  const commands = [
    ...[promoted, paused].flatMap((id) => [`status ${id}`, `diff ${id} --attempt 1`]),
    ...[job, harborJob].map((id) => `jobs ${id}`),
    ...JSON.parse(sh(`holdto jobs ${job} --json`)).trials.map(({ id }) => `trial show ${id}`),
  ];
  // Words for people may change.
  const withoutProse = (key, value) => (["summary", "advice"].includes(key) ? undefined : value);
  const answers = Object.fromEntries(
    commands.map((line) => [line, JSON.parse(sh(`holdto ${line} --json`), withoutProse)]),
  );
  mkdirSync(target, { recursive: true });
  sh(
    `holdto gc; tar --exclude=cache --exclude=.bytecode --exclude='*-journal' --numeric-owner -czf "${target}/state.tar.gz" state shop hidden`,
  );
  writeFileSync(join(target, "answers.json"), `${JSON.stringify({ promoted, paused, job, trial, answers })}\n`);
} finally {
  rmSync(PLACE, { recursive: true });
}
