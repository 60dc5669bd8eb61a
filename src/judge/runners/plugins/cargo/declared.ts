// A crate's tests as its source declares them, for the test inventory of one that does not compile or is never reached.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Attribute } from "../../rust/declarations.ts";
import { type Body, type Item, modulesFolder, pathAttribute } from "../../rust/items.ts";
import { salvage } from "../../rust/salvage.ts";
import { bare } from "../../rust/tokens.ts";

export type Declared = { name: string; isIgnored: boolean };

const PLAIN_TEST = /^((tokio|async_std|actix_rt)::)?test(\(|$)/;
/** Any other attribute could rename a test, or leave it out of this build. */
const HARMLESS =
  /^(cfg\(test\)$|cfg_attr\((miri|docsrs|not\(test(?=\),)|[^,]*,(no_std|doc|allow|deny|warn|feature))\b|(ignore|should_panic|path|allow|expect|warn|deny|forbid|doc|macro_use|no_std|feature|recursion_limit|crate_\w+|rustfmt::skip)\b)/;
const MAX_DEPTH = 32;

const isCertain = (attributes: Attribute[]): boolean =>
  attributes.every(({ text, isDoc }) => isDoc || HARMLESS.test(text) || PLAIN_TEST.test(text));

function inModule(item: Item, file: string, folder: string, names: string[]): Declared[] {
  const [named, stem] = [pathAttribute(item), join(folder, bare(item.name))];
  if (item.body) return named ? [] : inBody(item.body, file, stem, names);
  if (named) return inFile(join(dirname(file), named), true, names);
  const own = [`${stem}.rs`, `${stem}/mod.rs`].find(existsSync);
  return own ? inFile(own, own.endsWith("/mod.rs"), names) : [];
}

function inBody({ attributes, items }: Body, file: string, folder: string, outer: string[]): Declared[] {
  if (!isCertain(attributes) || outer.length > MAX_DEPTH) return [];

  const plain = items.filter((item) => isCertain(item.attributes));
  return plain.flatMap((item) => {
    const names = [...outer, item.name];
    if (item.kind === "mod") return inModule(item, file, folder, names);
    const has = (sign: RegExp): boolean => item.attributes.some(({ text }) => sign.test(text));
    return item.kind === "fn" && has(PLAIN_TEST) ? [{ name: names.join("::"), isIgnored: has(/^ignore\b/) }] : [];
  });
}

function inFile(file: string, ownsFolder: boolean, names: string[]): Declared[] {
  const body = existsSync(file) ? salvage(readFileSync(file, "utf8")).body : undefined;
  return body ? inBody(body, file, modulesFolder(file, ownsFolder), names) : [];
}

/** Only the tests that are sure to be there: none behind a `cfg` other than `test`, and none that a macro makes. */
export function declaredTests(root: string): Declared[] {
  return inFile(root, true, []);
}
