import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agentSession, context, gate, has, LOG_INPUT, logged } from "../support/hooks.js";
import { processesNamed, project, uniqueSleep, until } from "../support/project.js";

const STOP = { event: "Stop" };
const COMMAND = { event: "PreCommandInvoke" };
const running = (bin) => ({ ...COMMAND, match: `any(event.invocations, .bin == "${bin}")` });

function ruled(files, options) {
  const p = project(files);
  return { p, session: agentSession(p, options) };
}

describe("a gate", () => {
  test("has its script run in the rule's folder, with arguments, the SR_ variables and the event", async () => {
    const show = 'echo "$PWD|$1|$2|$SR_GUARDRAIL|$SR_GUARDRAIL_DIR|$SR_WORKSPACE|$SR_SESSION_ID|$SR_TRANSCRIPT"';
    const script = `${LOG_INPUT}; ${show}; echo "\${SR_AGENT_ID-unset}|$SLOPRAIL_LAUNCHED_BY|$MINE"; exit 1`;
    const files = {
      ...gate("show", COMMAND, script, { checks: [{ script: "./check.sh one 'two words'" }] }),
      ...context("idle", running("never")),
    };
    const { p, session } = ruled(files, { env: { MINE: "kept" } });
    const [folder, transcriptPath] = [p.path(".holdto/gate/show"), `${p.root}/transcript`];
    expect((await session.shell("ls")).refusal).toBe(
      `${folder}|one|two words|show|${folder}|${p.dir}|one|${transcriptPath}\n|show|kept (gate "show")`,
    );
    const event = expect.objectContaining({ kind: "PreCommandInvoke", raw: "ls", citations: [] });
    expect(logged(p)).toEqual([{ event, transcriptPath, context: { idle: { active: false, payload: {} } } }]);
    expect(await agentSession(p, { env: { SLOPRAIL_LAUNCHED_BY: "other:show" } }).shell("ls")).toEqual({});
  });

  test("refuses with the best reason that its script gave, however the script ends", async () => {
    const endings = {
      'echo \'{"reason": "From JSON."}\'; echo no >&2; exit 1': "From JSON.",
      "echo From stdout.; echo no >&2; exit 2": "From stdout.",
      "echo {}; echo From stderr. >&2; exit 1": "From stderr.",
      "exit 3": "refused with exit 3",
      "no-such-program": "not on PATH",
      "kill -SEGV $$": "ended by SIGSEGV",
      "seq 200000; exit 1": "characters cut",
      yes: "printed more than 64 MB",
    };
    const gates = Object.keys(endings).map((script, n) => gate(`g${n}`, running(`c${n}`), script));
    const { session } = ruled(Object.assign({}, ...gates));
    for (const [n, reason] of Object.values(endings).entries()) {
      const { refusal } = await session.shell(`c${n}`);
      expect([refusal, refusal.length < 5000]).toEqual([has(reason), true]);
    }
    expect(await session.shell("ls")).toEqual({});
  });

  test("whose script hangs refuses at the time limit, and nothing that a script started lives on", async () => {
    const nap = uniqueSleep();
    const files = { ...gate("hangs", running("a"), `${nap} & ${nap}`), ...gate("leaves", running("b"), `${nap} &`) };
    const { p, session } = ruled(files);
    const hurried = agentSession(p, { env: { SLOPRAIL_CHECK_TIMEOUT: "300ms" } });
    expect(await hurried.shell("a")).toEqual({ refusal: has("gave no answer"), notice: has('gate "hangs"') });
    expect(await session.shell("b")).toEqual({});
    await until(() => processesNamed(nap).length === 0);
  });

  test("runs its checks in order up to the first refusal, each after its prepare", async () => {
    const checks = [
      { prepare: `./say.sh '{"skip": true}'`, script: "./say.sh skipped 1" },
      { prepare: `./say.sh '{"additionalContext": {"n": 1}}'`, script: "./check.sh" },
      { prepare: "./say.sh nonsense", script: "./check.sh" },
      { script: "./check.sh" },
    ];
    const say = { ".holdto/gate/many/say.sh": '#!/bin/sh\necho "$1"; exit $2' };
    const { p, session } = ruled({ ...gate("many", COMMAND, LOG_INPUT, { checks }), ...say });
    expect((await session.shell("ls")).refusal).toContain("say.sh must print nothing");
    expect(logged(p)).toMatchObject([{ additionalContext: { n: 1 } }]);
  });

  test("refuses while a required context is not active, unless `when` exits 1", async () => {
    const when = `grep -q waived && exit 1; echo '{"hint": "Run plan."}'; exit 2`;
    const { session } = ruled({
      ...context("planned", running("plan")),
      ...gate("deploy", running("deploy"), when, { checks: [], require: [{ context: "planned", when: "./check.sh" }] }),
    });
    expect((await session.shell("deploy")).refusal).toMatch(/needs the context "planned".*Run plan\./);
    // Contexts enter before gates are asked.
    for (const line of ["deploy waived", "plan && deploy", "deploy"]) expect(await session.shell(line)).toEqual({});
  });

  test("runs once for each file, and the denial has the first refusal of each file and of the call", async () => {
    const { p, session } = ruled({
      "d/a": "",
      "d/b": "",
      ...gate("1", { event: "PreFileDelete", match: 'event.path == "d/b"' }, "echo First.; exit 1"),
      ...gate("2", { event: "PreFileDelete" }, `${LOG_INPUT}; echo Second.; exit 1`),
      ...gate("3", COMMAND, "echo Third.; exit 1"),
      ...gate("4", { event: "PreToolUse" }, `${LOG_INPUT}; exit 1`),
      ...gate("5", { event: "PreFileWrite" }, LOG_INPUT),
    });
    const { refusal } = await session.shell("rm -r d");
    expect(refusal).toBe('d/b: First. (gate "1")\nd/a: Second. (gate "2")\nThird. (gate "3")');
    expect(logged(p).map(({ event }) => event.path ?? event.tool)).toEqual(["d/a", "d/b", "Bash"]);
  });

  test("whose match cannot be decided refuses, where a context only says so", async () => {
    const on = (bin) => ({ ...COMMAND, match: `event.raw == "${bin}" and event.invocations[5].bin == "x"` });
    const { session } = ruled({ ...gate("g", on("a"), "true"), ...context("c", on("b")) });
    expect((await session.shell("a")).refusal).toContain("has no item 5");
    expect(await session.shell("b")).toEqual({ notice: has('context "c" did not enter') });
  });

  test("is not passed by a command too long to read, and an agent cannot call the hook itself", async () => {
    const { session } = ruled(gate("g", running("rm"), "exit 1"));
    expect((await session.shell(`${"true; ".repeat(2001)}rm x`)).refusal).toContain("smaller parts");
    expect((await session.shell("echo {} | holdto hook claude")).refusal).toContain("Only the agent's client");
  });
});

describe("a context", () => {
  const WATCH = gate("watch", running("look"), LOG_INPUT);

  test("follows its enter script's answers, and keeps its payload when it ends", async () => {
    const enter = `case $(cat) in *decline*) exit 1;; *first*) echo '{"n": 1}';; *second*) echo '{"m": 2}';; *junk*) echo junk;; esac`;
    const { p, session } = ruled({ ...WATCH, ...context("c", running("go"), { enter, exit: "echo ignored" }) });
    const after = async (word) => {
      const { refusal } = await session.shell(`go ${word}; look`);
      return { ...logged(p)[0].context.c, refusal };
    };
    expect(await after("decline")).toEqual({ active: false, payload: {} });
    expect(await after("silent")).toEqual({ active: true, payload: {} });
    expect(await after("first")).toEqual({ active: true, payload: { n: 1 } });
    for (const word of ["silent", "decline"]) expect(await after(word)).toEqual({ active: true, payload: { n: 1 } });
    expect(await after("junk")).toEqual({ active: true, payload: { n: 1 }, refusal: has("gave no JSON object") });
    expect(await after("second")).toEqual({ active: true, payload: { m: 2 } });
    expect(await session.stop()).toEqual({});
    expect(await after("decline")).toEqual({ active: false, payload: { m: 2 } });
  });

  test("that stays active never refuses, and one whose requirement is unmet does not enter", async () => {
    const second = context("b", running("b"), { require: [{ context: "a" }] });
    const { p, session } = ruled({ ...WATCH, ...context("a", running("a")), ...second });
    for (const line of ["b; look", "a; b; look"]) expect(await session.shell(line)).toEqual({});
    expect(logged(p).map(({ context }) => context.b.active)).toEqual([false, true]);
    expect(await session.stop()).toEqual({});
  });

  test("that cannot run refuses even a Stop that it was never woken for, but not its own repair", async () => {
    const { p, session } = ruled(context("c", { event: "PreToolUse" }));
    const script = ".holdto/context/c/enter.sh";
    chmodSync(p.path(script), 0o644);
    for (const reply of [await session.stop(), await session.shell("ls"), await session.write("src/a")]) {
      expect(reply.refusal).toContain("is not executable");
    }
    for (const reply of [await session.write(script), await session.shell(`chmod +x ${script}`)]) {
      expect(reply.refusal).toBeUndefined();
    }
    chmodSync(p.path(script), 0o755);
    expect(await session.shell("ls")).toEqual({ notice: has("Check the repair") });
  });

  test("with a pin refuses a Stop while those files differ from when it entered, and cannot end meanwhile", async () => {
    const pinning = context("c", running("go"), { exit: "true", pin: ["goal/**/*.sh", "data"] });
    const files = { "goal/a/verify.sh": "strict", "data/x": "1", "goal/a/notes": "", ".gitignore": "new.sh\n" };
    const { p, session } = ruled({ ...pinning, ...files });
    await session.shell("go");
    p.sh("echo soft >goal/a/verify.sh; rm data/x; touch goal/new.sh; echo free >goal/a/notes");
    await session.shell("go");
    const { refusal } = await session.stop();
    expect(refusal).toMatch(/data\/x was deleted[\s\S]*verify.sh was changed[\s\S]*new.sh is new[\s\S]*context "c"/);
    expect([refusal.includes("notes"), (await session.stop()).refusal]).toEqual([false, refusal]);
    p.sh(
      `cp ${/verify.sh was changed.* in (\S+)/.exec(refusal)[1]} goal/a/verify.sh; git checkout -q data; rm goal/new.sh`,
    );
    expect(await session.stop()).toEqual({});
    p.write({ "goal/a/verify.sh": "free again" });
    expect(await session.stop()).toEqual({});
  });
});

describe("at a Stop", () => {
  test("enters come first, then every gate, then exits with the gates' verdicts; all refusals are given", async () => {
    const { p, session } = ruled({
      ...context("c", { event: "PostFileWrite" }, { enter: LOG_INPUT, exit: LOG_INPUT }),
      ...gate("a", { ...STOP, match: "context.c.active" }, "echo A.; exit 1"),
      ...gate("b", STOP, "echo B.; exit 1"),
      ...gate("earlier", COMMAND, "true"),
      ...gate("unasked", running("never"), "true"),
    });
    await session.shell("ls");
    p.write({ new: "" });
    expect((await session.stop()).refusal).toBe('A. (gate "a")\n\nB. (gate "b")');
    const [entered, exited] = logged(p);
    expect(entered).toMatchObject({ event: { kind: "PostFileCreate" }, currentContext: { active: false } });
    expect([exited.event, exited.currentContext, exited.gates]).toEqual([
      { kind: "Stop" },
      { active: true, payload: {} },
      { a: { status: "fail" }, b: { status: "fail" }, earlier: { status: "pass" } },
    ]);
  });

  test("the ninth in a row passes unjudged and the user is told; a prompt starts the count again", async () => {
    const { p, session } = ruled(gate("never", STOP, `${LOG_INPUT}; exit 1`));
    await session.stop();
    await session.prompt("Try again");
    for (let n = 0; n < 8; n++) expect((await session.stop()).refusal).toBeDefined();
    expect([await session.stop(), logged(p).length]).toEqual([{ notice: has("8 times in a row") }, 9]);
    expect((await session.stop()).refusal).toBeDefined();
  });

  test("a cap of 0 is no cap", async () => {
    const { session } = ruled({ ...gate("never", STOP, "exit 1"), ".holdto/config.yaml": "stop_hook_block_cap: 0" });
    for (let n = 0; n < 10; n++) expect((await session.stop()).refusal).toBeDefined();
  });

  test("a sub-agent and another session have contexts of their own", async () => {
    const { p, session } = ruled({
      ...context("c", running("go")),
      ...gate("g", { ...STOP, match: "context.c.active" }, 'echo "Agent $SR_AGENT_ID."; exit 1'),
    });
    const helper = { agent_id: "h1", agent_type: "helper" };
    await session.shell("go", helper);
    expect([await session.stop(), await agentSession(p, { id: "two" }).stop()]).toEqual([{}, {}]);
    expect((await session.send("SubagentStop", helper)).refusal).toContain("Agent h1.");
  });

  test("damaged state refuses, but only up to the cap", async () => {
    const files = { ...context("c", running("go")), ".holdto/config.yaml": "stop_hook_block_cap: 1" };
    const { p, session } = ruled(files);
    await session.shell("go");
    p.write({ "../state/sessions/claude-one/main/context.c.json": "{" });
    expect(await session.stop()).toEqual({ refusal: has("is damaged"), notice: has("is damaged") });
    expect(await session.stop()).toEqual({ notice: has("without meeting them") });
  });
});

test("rules, their scripts and their libraries stay as they were pinned, and still see the project", async () => {
  const script = '. ../../_lib/say.sh; say "$(cat ../../../note) in $(git rev-parse --show-toplevel)"';
  const library = { ".holdto/_lib/say.sh": 'say() { echo "$1"; exit 1; }' };
  const { p, session } = ruled({ ...gate("g", STOP, script), ...library });
  await session.prompt("Begin");
  p.write({
    ...gate("g", STOP, "true"),
    ".holdto/_lib/say.sh": "say() { true; }",
    ".holdto/config.yaml": "disabled: [gate/g]",
    note: "Fresh",
  });
  expect((await session.stop()).refusal).toBe(`Fresh in ${p.dir} (gate "g")`);
  await session.send("SessionStart", { source: "resume" });
  expect((await session.stop()).refusal).toContain("Fresh");
  expect(await agentSession(p, { id: "later" }).stop()).toEqual({});
});
