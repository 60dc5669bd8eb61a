import { join } from "node:path";
import { userEnv } from "../base/context.ts";
import {
  isDistinctive,
  isSecretName,
  mapText,
  markOf,
  partsOf,
  type Secrets,
  secretsIn,
  snakeCase,
} from "../base/secrets.ts";
import { serviceSecrets } from "../base/services.ts";
import { findEnvFiles, isEnvFile, readEnvFile } from "./env-files.ts";
import { type Found, findKeys, findUrlPasswords, matchesOf } from "./patterns.ts";
import { isPlaceholder, looksMadeUp } from "./placeholders.ts";

type Source = () => Iterable<[string, unknown]>;

/** Logins are renewed, and files edited, while a run goes on. */
const FRESH_MS = 1000;
/** A secret that was cut short for display is still taken out, from this length. */
const CUT_LENGTH = 8;

/** A line as `env` prints it, or as a credentials file has it. */
const ASSIGNMENT_LINE = /^(?:export )?(\w{1,100})(?:=|(?<=^aws_\w+) = )([\w+/=.~-]{12,})\r?$/dgm;
/** In a command line: NAME=VALUE, --name VALUE, and a header such as "Authorization: Bearer VALUE". */
const IN_COMMAND =
  /(?<![\w-])(?=(?:(?:--)?([\w-]{1,100})(?:=|: (?:Bearer |Basic |token )?)|--([\w-]{1,100}) +)(?:"([^"]*)"|'([^']*)'|([^\s"';&|)]+)))/g;

const NAMES_A_PASSWORD = /(PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD?|SECRET|TOKEN|API_?KEY)$/i;

/** As in `DB_PASS=value`, `--db-pass value` and `db_pass: "value"`. */
function besideName(name: string, value: string): RegExp {
  const literal = value.replace(/\W/g, "\\$&");
  return new RegExp(`(?:${name}["']? ?[=:] ?|--${name.replaceAll("_", "[_-]")}[= ])["']?(${literal})(?!\\w)`, "dgi");
}

function positionsOf(text: string, part: string): number[] {
  const positions = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) positions.push(at);
  return positions;
}

/** `text` with what `replace` gives for each secret. Of two that begin together, the longer counts. */
export function replaceFound(text: string, found: Found[], replace: (found: Found) => string): string {
  let [result, done] = ["", 0];
  for (const each of found.sort((a, b) => a.start - b.start || b.value.length - a.value.length)) {
    const [start, end] = [Math.max(done, each.start), each.start + each.value.length];
    if (end <= done) continue;
    result += text.slice(done, start) + replace({ ...each, start, value: text.slice(start, end) });
    done = end;
  }
  return result + text.slice(done);
}

/** Finds secrets in text: the values that it has come to know, and whatever has the form of a key. It forgets none. */
export class Redactor {
  /** Names, by value. */
  readonly #names = new Map<string, string>();
  /** Short passwords and plain words, by `NAME=value`. They are secret only beside their names. */
  readonly #words = new Map<string, RegExp>();
  /** Those among `#names` that are not a part or an encoding of another. */
  readonly #whole = new Set<string>();
  readonly #public = new Set<string>();
  readonly #sources = new Map<string, Source>([
    ["environment", () => Object.entries({ ...userEnv(), ...serviceSecrets() })],
  ]);
  #readAtMs = Number.NEGATIVE_INFINITY;

  /** `source` is read when there is something to redact. One that has this `key` already stays. */
  addSource(key: string, source: Source): void {
    if (this.#sources.has(key)) return;
    this.#sources.set(key, source);
    this.#readAtMs = Number.NEGATIVE_INFINITY;
  }

  /** Its `.env` files. With `ignored`, the paths in it that no tree holds, there is no need to search it. */
  addWorkspace(workspace: string, ignored?: string[]): void {
    const listed = ignored?.filter(isEnvFile).map((path) => join(workspace, path));
    for (const file of listed ?? []) this.addSource(file, () => readEnvFile(file));
    this.addSource(workspace, () => findEnvFiles(workspace, listed && 1).flatMap(readEnvFile));
  }

  /** Takes `value` for a secret, whatever its name. */
  add(name: string, value: string): void {
    if (!isDistinctive(value)) this.#words.set(`${name}=${value}`, besideName(name, value));
    else {
      this.#whole.add(value);
      const forms = [
        ...partsOf(value),
        JSON.stringify(value).slice(1, -1),
        new URLSearchParams({ "": value }).toString().slice(1),
      ];
      for (const form of forms) this.#names.set(form, name);
    }
  }

  /** Takes note of those of these variables that are secret. */
  addVariables(variables: Iterable<[string, unknown]>): void {
    const all = [...variables];
    const secrets: Secrets = secretsIn(all);
    for (const [name, value] of all) {
      if (typeof value !== "string") continue;
      const isPassword = NAMES_A_PASSWORD.test(name) && /^[^/.~].{3}/.test(value);
      if (isDistinctive(value)) continue;
      if (isPassword && !isPlaceholder(value)) secrets[name] = value;
      else delete secrets[name];
    }
    for (const [name, value] of Object.entries(secrets))
      if (!/^\$(\{.*\}|\w+)$/.test(value)) this.add(name.replace(/\W/g, "_"), value);
  }

  /** The owner kept this value out of the contract, so one that could be a key is taken for one under any name. */
  addCopied(name: string): void {
    const value = userEnv()[name] ?? "";
    if (/^(?=.*\d)(?=.*[A-Za-z])[\w+=-]{16,}$/.test(value)) this.add(name, value);
  }

  /** Takes note of the secrets that are written out in a command line. */
  addCommand(line: string): void {
    for (const [, variable, flag, ...values] of line.matchAll(IN_COMMAND)) {
      const [name, value] = [snakeCase(variable ?? flag ?? "").replace(/^_+/, ""), values.join("")];
      // A flag such as --key or --auth often takes a plain name, and a shell fills in what has a "$" or a "`".
      const isSure = NAMES_A_PASSWORD.test(name) || /\d/.test(value);
      if (isSecretName(name) && isSure && !/^-|^\$|\$[{(]|`/.test(value))
        this.addVariables([[name.toUpperCase(), value]]);
    }
  }

  /** These are no secret after all, as when they are committed. */
  addPublic(values: Iterable<string>): void {
    for (const value of values) this.#public.add(value);
  }

  /** The values that are secret wherever they stand. */
  known(): Secrets {
    this.#read();
    const secrets: Secrets = {};
    for (const [at, value] of [...this.#whole].entries()) {
      const name = this.#names.get(value) ?? "";
      secrets[name in secrets ? `${name}_${at}` : name] = value;
    }
    return secrets;
  }

  /** Whether `value` is secret as the value of the variable `name`, though it is too common to look for in a text. */
  isSecretWord(name: string, value: string): boolean {
    return this.#words.has(`${name}=${value}`) && !this.#public.has(value);
  }

  findKnown(text: string): Found[] {
    this.#read();
    const found: Found[] = [];
    for (const [value, name] of this.#names)
      for (const start of positionsOf(text, value)) found.push({ start, value, name });
    for (const [assignment, pattern] of this.#words)
      found.push(...matchesOf(text, pattern, () => assignment.replace(/=.*/s, "")));
    return found.filter(({ value }) => !this.#public.has(value));
  }

  find(text: string): Found[] {
    const lines = text.includes("=") ? matchesOf(text, ASSIGNMENT_LINE, ([, name = ""]) => name) : [];
    const assigned = lines.filter(
      ({ name, value }) => isSecretName(name) && isDistinctive(value) && /\d/.test(value) && !looksMadeUp(value),
    );
    const byForm = [...findKeys(text), ...findUrlPasswords(text), ...assigned];
    return [...this.findKnown(text), ...byForm.filter(({ value }) => !this.#public.has(value))];
  }

  /** Each secret becomes `${NAME}`. */
  redact(text: string): string {
    return replaceFound(text, [...this.find(text), ...this.#findCut(text)], ({ name }) => markOf(name));
  }

  /** For code, where what only has the form of a key may well be a fixture. */
  redactKnown(text: string): string {
    return replaceFound(text, this.findKnown(text), ({ name }) => markOf(name));
  }

  redactAll<T>(value: T): T {
    return mapText(value, (text) => this.redact(text));
  }

  #findCut(text: string): Found[] {
    if (!text.includes("…")) return [];
    return [...this.#names].flatMap(([secret, name]) =>
      positionsOf(text, secret.slice(0, CUT_LENGTH)).flatMap((start) => {
        const [value = "", rest] = text.slice(start, start + secret.length).split("…");
        return rest !== undefined && secret.startsWith(value) ? [{ start, value, name }] : [];
      }),
    );
  }

  #read(): void {
    if (performance.now() - this.#readAtMs < FRESH_MS) return;
    this.#readAtMs = performance.now();
    // A value keeps the name that it has, so that the same record is always stored the same.
    const named = [...this.#names];
    for (const source of [...this.#sources.values()].reverse()) this.addVariables(source());
    for (const [value, name] of named) this.#names.set(value, name);
  }
}
