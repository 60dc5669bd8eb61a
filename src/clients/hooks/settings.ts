// Edits a client's settings as text, so that the user's comments, order and layout stay.
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { InputError } from "../../base/errors.ts";
import { isRecord } from "../../base/text.ts";
import { type Fields, fields, list, text } from "../json.ts";
import { type ClientName, HOOK_DIALECTS, HOOK_SECONDS } from "./dialects.ts";

const isOurs = (handler: unknown): boolean => /holdto(\.js)?['"]? hook \w+$/.test(text(fields(handler).command));

/** `label` names the file in errors. */
export function readSettings(source: string, label: string): Fields {
  const errors: ParseError[] = [];
  const settings: unknown = parse(source, errors, { allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error) {
    const line = source.slice(0, error.offset).split("\n").length;
    throw new InputError(
      `${label}:${line}: this is not valid JSON (${printParseErrorCode(error.error)}). Mend it first.`,
    );
  }
  const { hooks = {}, env = {} } = fields(settings);
  const isList = (groups: unknown): boolean => Array.isArray(groups);
  const events = Object.values(HOOK_DIALECTS).flatMap((dialect) => Object.keys(dialect.events));
  if (!isRecord(settings) || !isRecord(hooks) || !isRecord(env) || !events.every((name) => isList(hooks[name] ?? []))) {
    throw new InputError(`${label}:1: settings are an object, whose "hooks" has a list for each event. Mend it first.`);
  }
  return settings;
}

const groupsOf = (settings: Fields, event: string): unknown[] => list(fields(settings.hooks)[event]);

/** For each of the client's events that holdto listens to, the command of its hook if that is installed. */
export function installedHooks(client: ClientName, settings: Fields): (string | undefined)[] {
  return Object.keys(HOOK_DIALECTS[client].events).map((event) => {
    const ours = groupsOf(settings, event)
      .flatMap((group) => list(fields(group).hooks))
      .find(isOurs);
    return ours === undefined ? undefined : text(fields(ours).command);
  });
}

export class SettingsText {
  source: string;
  readonly #layout: { insertSpaces: boolean; tabSize: number; eol: string };

  constructor(source: string) {
    const indent = /^[ \t]+(?=")/m.exec(source)?.[0] ?? "  ";
    this.source = source.trim() === "" ? "{}\n" : source;
    this.#layout = {
      insertSpaces: indent[0] === " ",
      tabSize: indent.length,
      eol: source.includes("\r\n") ? "\r\n" : "\n",
    };
  }

  get(path: JSONPath): unknown {
    return path.reduce<unknown>((value, key) => (value as Fields | undefined)?.[key], parse(this.source));
  }

  set(path: JSONPath, value: unknown): void {
    this.source = applyEdits(this.source, modify(this.source, path, value, { formattingOptions: this.#layout }));
  }

  /** Also removes each list or object that this leaves empty. */
  remove(path: JSONPath): void {
    const parent = path.slice(0, -1);
    if (parent.length > 0 && Object.keys(this.get(parent) ?? {}).length === 1) this.remove(parent);
    else this.set(path, undefined);
  }
}

/** Undefined when nothing is left in the settings. */
export function withoutHooks(client: ClientName, source: string): string | undefined {
  const settings = new SettingsText(source);
  for (const event of Object.keys(fields(settings.get(["hooks"])))) {
    for (const [at, group] of [...list(settings.get(["hooks", event])).entries()].reverse()) {
      const handlers = list(fields(group).hooks);
      if (handlers.length > 0 && handlers.every(isOurs)) settings.remove(["hooks", event, at]);
      else if (handlers.some(isOurs))
        settings.set(
          ["hooks", event, at, "hooks"],
          handlers.filter((one) => !isOurs(one)),
        );
    }
  }
  if (settings.source === new SettingsText(source).source) return source;
  for (const [name, value] of Object.entries(HOOK_DIALECTS[client].env ?? {})) {
    if (settings.get(["env", name]) === value) settings.remove(["env", name]);
  }
  return /^\s*\{\s*\}\s*$/.test(settings.source) ? undefined : settings.source;
}

/** Replaces any earlier hooks of holdto's where they stand, since Codex ties its trust to a hook's position. */
export function withHooks(client: ClientName, source: string, command: string): string {
  const { events, second, env = {} } = HOOK_DIALECTS[client];
  const settings = new SettingsText(source);
  for (const [event, kind] of Object.entries(events)) {
    const handler = { type: "command", command, timeout: HOOK_SECONDS[kind] * second };
    const groups = list(settings.get(["hooks", event])).map((group) => list(fields(group).hooks));
    const at = groups.findIndex((handlers) => handlers.some(isOurs));
    const path = ["hooks", event, at, "hooks", groups[at]?.findIndex(isOurs) ?? 0];
    if (at < 0) settings.set(["hooks", event, -1], { hooks: [handler] });
    else if (JSON.stringify(settings.get(path)) !== JSON.stringify(handler)) settings.set(path, handler);
  }
  for (const [name, value] of Object.entries(env)) {
    if (settings.get(["env", name]) === undefined) settings.set(["env", name], value);
  }
  return settings.source;
}
