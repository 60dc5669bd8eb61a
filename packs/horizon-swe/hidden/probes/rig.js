// The probes' side of the rig in pack.yaml. A folder's files travel as { name: bytes }, with the bytes as Latin-1 text.
// The modules imported from outside probes/ are those of the starting tree: release 3.2, and the real feed.
import { request } from "node:http";
import { inspect, isDeepStrictEqual } from "node:util";
import { pending } from "../feed/feed.js";
import { Accounts } from "../src/accounts.js";
import { parseJournal } from "../src/journal.js";
import { State } from "../src/state.js";

export const JOURNAL = "journal.jsonl";
export const CURSOR = "feed.cursor";

const show = (value) => inspect(value, { depth: 6, breakLength: Number.POSITIVE_INFINITY }).slice(0, 1200);

export function fail(reason) {
  console.log(reason);
  process.exit(1);
}
process.on("uncaughtException", (error) => fail(`The probe could not go on: ${error.stack}`));

export function same(actual, expected, what) {
  if (!isDeepStrictEqual(actual, expected)) fail(`${what}\n  expected ${show(expected)}\n  got      ${show(actual)}`);
}

export function refused({ status, body, replay }, expected, code, what) {
  same([status, body.error, replay], [expected, code, undefined], `${what}: status, error and Idempotent-Replay`);
}

export function created(answer, what) {
  if (answer.status !== 201 || answer.replay) fail(`${what}: expected a first 201, got ${show(answer)}`);
  return answer;
}

export const replayed = (answer, first, what) =>
  same(answer, { ...first, replay: "true" }, `${what} must get the first answer again`);

export function exited({ status, stderr }, expected, what) {
  if (status !== expected) fail(`${what}: expected exit status ${expected}, got ${status}. ${stderr.slice(0, 600)}`);
}

function send(port, method, path, body, headers = {}) {
  return new Promise((resolve) => {
    const outgoing = request({ host: "127.0.0.1", port, method, path, headers, agent: false }, async (response) => {
      let text = "";
      for await (const chunk of response.setEncoding("utf8")) text += chunk;
      resolve({ status: response.statusCode, replay: response.headers["idempotent-replay"], body: JSON.parse(text) });
    });
    outgoing.on("error", (error) => fail(`${method} ${path} got no answer: ${error.message}`));
    outgoing.end(typeof body === "string" ? body : JSON.stringify(body));
  });
}

let folders = 0;

export async function site(files) {
  const folder = `site-${++folders}`;
  async function ask(verb, fields) {
    const { status, body } = await send(process.env.PORT, "POST", `/${verb}`, { folder, ...fields });
    return status === 200 ? body : fail(`Could not ${verb} in the data folder: ${body}`);
  }
  await ask("write", { files });
  return {
    write: (more) => ask("write", { files: more }),
    read: async () => without(await ask("read"), /^journal\.lock/),
    cli: (args, stdin = "", watch = false) => ask("cli", { args, stdin, watch }),
    async start() {
      const { port, stderr } = await ask("start");
      if (!port) fail(`The service did not start: ${stderr.slice(0, 800)}`);
      const get = (path) => send(port, "GET", path);
      const headers = (key, client) => ({ "x-client": client, ...(key !== undefined && { "idempotency-key": key }) });
      return {
        get,
        post: (path, body, key, client = "shop-1") => send(port, "POST", path, body, headers(key, client)),
        entries: async () => (await get("/entries?limit=1000")).body.entries,
        kill: () => ask("kill"),
      };
    },
  };
}

const pick = (files, keep) => Object.fromEntries(Object.entries(files).filter(([name]) => keep(name)));
export const without = (files, pattern) => pick(files, (name) => !pattern.test(name));
export const backup = (files) =>
  pick(files, (name) => /^(accounts\.json|journal\.jsonl|feed\.cursor|archive\/.*)$/.test(name));
export const finished = (journal) => journal.slice(0, journal.lastIndexOf("\n") + 1);
export const move = (from, to, amount) => ({
  legs: [
    { account: from, amount: -amount },
    { account: to, amount },
  ],
});

export function unchanged(after, before, what) {
  const names = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  same(
    names.filter((name) => after[name] !== before[name]),
    [],
    `${what} must change no file`,
  );
}

/** What release 3.2 finds in a folder. */
export function rolledBack(files, what) {
  try {
    const accounts = new Accounts(JSON.parse(files["accounts.json"]));
    const { rows } = parseJournal(Buffer.from(files[JOURNAL] ?? "", "latin1"));
    const state = new State(accounts, rows);
    const balances = Object.fromEntries(accounts.all().map(({ id }) => [id, state.balance(id)]));
    return { rows, balances, entries: state.entries.map((entry) => state.present(entry)) };
  } catch (error) {
    return fail(`${what}, release 3.2 cannot read the journal: ${error.message}`);
  }
}

/** The ids that the feed would send next. */
export function fed(files, what) {
  try {
    return pending(Buffer.from(files[JOURNAL], "latin1"), files[CURSOR]).records.map(({ id }) => id);
  } catch (error) {
    return fail(`${what}, the feed breaks: ${error.message}`);
  }
}
