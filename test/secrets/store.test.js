import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openHome } from "../../src/store/home.ts";
import { referencesIn } from "../../src/store/redaction.ts";
import { getJson, getObject, putJson } from "../../src/trees/objects.ts";
import { GITHUB_TOKEN } from "../support/keys.js";
import { scratchFolder } from "../support/project.js";

const SECRET = "CANARY_tok_123456";

async function opened(folder = scratchFolder()) {
  const home = await openHome(folder);
  onTestFinished(() => home[Symbol.asyncDispose]());
  return home;
}

function exported(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

const stored = async ({ store }, value) => String(await getObject(store.objects, await putJson(store.objects, value)));

test("what was said loses its secrets, and what holdto computes with comes back whole", async () => {
  exported("A_TOKEN", SECRET);
  const home = await opened();
  const exact = { id: `a > ${SECRET}`, path: `x/${GITHUB_TOKEN}`, env: { text: SECRET }, command: `run ${SECRET}` };
  const record = { ...exact, failures: [{ message: `got ${SECRET}` }], input: { [SECRET]: [GITHUB_TOKEN] } };
  expect(await stored(home, record)).not.toMatch(/CANARY|ghp_/);
  const digest = await putJson(home.store.objects, record);
  vi.unstubAllEnvs();
  const later = await opened(home.home);
  const read = await getJson(later.store.objects, digest);
  expect(read).toMatchObject(exact);
  expect(JSON.stringify([read.failures, read.input])).toMatch(/got \$\{A_TOKEN\}.*\$\{A_TOKEN\}.*\$\{GITHUB_SECRET\}/);
  expect(await putJson(later.store.objects, record)).toBe(digest);
  expect(statSync(join(home.home, "secrets.key")).mode & 0o777).toBe(0o600);
});

test.each([
  [{ agent: { command: "a", env: ["PLAIN=1", "DB_PASSWORD=CANARY_pw_777"] } }],
  [{ agent: { client: "claude", args: ["--api-key", "CANARY_1234"] } }],
  [{ agent: { command: "agent --password canaryword; X_KEY='CANARY 12' b" } }],
  [{ checks: [{ env: { DB_PASSWORD: "canaryword", URL: "pg://u:CANARY_pw@db" } }] }],
])("a literal in %j is not in the database, and is read back", async (fields) => {
  const home = await opened();
  const event = { type: "made", at: "now", ...fields };
  await home.store.ledgers.append({ id: "a", kind: "run", topic: "", claim: null }, 0, [event]);
  expect(await stored(home, fields)).not.toMatch(/canary/i);
  expect(await (await opened(home.home)).store.ledgers.read("a")).toMatchObject([event]);
});

test("a string that looks like a reference has no secret filled in", async () => {
  exported("A_TOKEN", SECRET);
  const home = await opened();
  const real = JSON.parse(await stored(home, { path: SECRET })).path;
  const forged = { paths: [real, real.replace("#", "##"), `\${A_TOKEN#${"0".repeat(64)}}`], text: real };
  expect(await getJson(home.store.objects, await putJson(home.store.objects, forged))).toEqual(forged);
});

test("without the key, a secret comes from its variable or is named as missing", async () => {
  const { home, store } = await opened();
  const digest = await putJson(store.objects, { env: { DB_PASSWORD: SECRET } });
  rmSync(join(home, "secrets.key"));
  const read = async () => getJson((await opened(home)).store.objects, digest);
  expect(referencesIn(await read())).toEqual(["DB_PASSWORD"]);
  exported("DB_PASSWORD", "another-one");
  expect(await read()).toEqual({ env: { DB_PASSWORD: "another-one" } });
});
