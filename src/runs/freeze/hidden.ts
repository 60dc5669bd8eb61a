// The hidden material: hidden files, hidden cases and the reference.
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { InputError, ifPresent } from "../../base/errors.ts";
import { git } from "../../base/git.ts";
import { type Digest, sha256 } from "../../base/hash.ts";
import { findUp, isWithin } from "../../base/paths.ts";
import type { Draft, Given } from "../../contract/draft.ts";
import { isCache } from "../../store/installed.ts";
import { patched } from "../../store/patch.ts";
import { snapshot } from "../../store/snapshot.ts";
import { EMPTY_TREE } from "../../store/trees.ts";
import type { Referee } from "../referee.ts";

/** A shorter file, such as an empty __init__.py, is the same in many places and gives nothing away. */
const LEAST_SECRET_BYTES = 24;
const MOST_COMPARED_BYTES = 64 * 2 ** 20;

export function hiddenSources({ hiddenDir, reference, checks }: Draft): Given[] {
  const cases = checks.flatMap(({ spec, cases, where }) => (spec.hidden && cases ? [{ path: cases.path, where }] : []));
  return [...cases, ...(hiddenDir ? [hiddenDir] : []), ...(reference ? [reference] : [])];
}

export function refuseSourcesInReach(draft: Draft, workspace: string): void {
  for (const { path, where } of hiddenSources(draft)) {
    if (isWithin(workspace, path)) {
      throw new InputError(
        `${where}: ${relative(workspace, path) || "."} is inside the workspace, where the agent can read it. Move it out, for example to the folder above.`,
      );
    }
    if (isWithin(path, workspace))
      throw new InputError(
        `${where}: ${path} holds the workspace itself. Give the hidden files a folder of their own.`,
      );
    const shows = draft.checks.find(
      ({ spec, mounts }) => (!spec.hidden || "cases" in spec) && mounts.some((mount) => isWithin(path, mount.path)),
    );
    if (shows)
      throw new InputError(
        `${shows.where}: check "${shows.spec.name}" mounts hidden files, which its candidate could read. Move that data out of ${path}.`,
      );
  }
}

/** The hidden sources, and the history of any other repository that they are in. */
export function pathsToHide(draft: Draft, workspace: string, ownGit: string[]): string[] {
  const outsideContract = draft.file && !isWithin(workspace, draft.file) ? [draft.file] : [];
  const sources = [...hiddenSources(draft).map(({ path }) => path), ...outsideContract];
  const histories = sources.flatMap((path) => findUp(dirname(path), ".git") ?? []).map((root) => join(root, ".git"));
  return [...new Set([...sources, ...histories.filter((path) => !ownGit.some((own) => isWithin(path, own)))])];
}

function* filesUnder(path: string, passOver: (path: string) => boolean): Generator<{ path: string; size: number }> {
  const stats = passOver(path) ? undefined : ifPresent(() => lstatSync(path));
  if (stats?.isFile()) yield { path, size: stats.size };
  for (const name of (stats?.isDirectory() && ifPresent(() => readdirSync(path))) || [])
    yield* filesUnder(join(path, name), passOver);
}

/** Refuses hidden files of which the workspace, or its repository's history, has a copy. */
export async function refuseGiveaways(draft: Draft, workspace: string, isRepository: boolean): Promise<void> {
  const notOwnWork = (path: string): boolean => /\/(\.git|node_modules|site-packages|__pycache__)$/.test(path);
  const secrets = hiddenSources(draft)
    .flatMap(({ path, where }) => Array.from(filesUnder(path, notOwnWork), (file) => ({ ...file, where })))
    .filter(({ size }) => size >= LEAST_SECRET_BYTES && size <= MOST_COMPARED_BYTES);
  if (secrets.length === 0) return;

  const sizes = new Set(secrets.map(({ size }) => size));
  const byContent = new Map(secrets.map((secret) => [sha256(readFileSync(secret.path)), secret]));
  for (const { path, size } of filesUnder(workspace, notOwnWork)) {
    const secret = sizes.has(size) && byContent.get(sha256(ifPresent(() => readFileSync(path)) ?? ""));
    if (secret) {
      throw new InputError(
        `${secret.where}: the hidden file ${secret.path} has a copy in the workspace, ${relative(workspace, path)}. Remove one of them.`,
      );
    }
  }

  if (!isRepository) return;
  const algorithm = await git(["rev-parse", "--show-object-format"], { cwd: workspace });
  const blobId = (bytes: Buffer): string =>
    createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  // Git may have stored it with other line endings.
  const forms = (bytes: Buffer): Buffer[] => [
    bytes,
    Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1"),
  ];
  const ids = secrets.flatMap(({ path }) => forms(readFileSync(path)).map(blobId));
  const answers = await git(["cat-file", "--batch-check"], { cwd: workspace, input: `${ids.join("\n")}\n` });
  const secret = secrets[answers.split("\n").findIndex((line) => !line.endsWith(" missing")) >> 1];
  if (secret) {
    throw new InputError(
      `${secret.where}: the hidden file ${secret.path} is in this repository's history, where the agent can read it. Write new hidden checks, or work in a fresh repository without that history.`,
    );
  }
}

/** The hidden folder as a tree, placed where the checks run. */
export async function sealHidden({ hiddenDir, folder }: Draft, { trees }: Referee): Promise<Digest | undefined> {
  if (!hiddenDir) return undefined;
  const { tree, skipped } = await snapshot(hiddenDir.path, trees, { passOver: (_path, name) => isCache(name) });
  const [unusable] = skipped;
  if (unusable)
    throw new InputError(`${hiddenDir.where}: ${unusable.path} cannot be sealed: ${unusable.why}. Remove it.`);
  if (tree === EMPTY_TREE)
    throw new InputError(`${hiddenDir.where}: ${hiddenDir.path} is empty. Put the hidden files in it.`);
  const files = await trees.diff(EMPTY_TREE, tree);
  return trees.apply(
    EMPTY_TREE,
    files.map(({ path, after }) => ({ path: posix.join(folder, path), after })),
  );
}

/** The base with the reference patch applied. */
export async function sealReference({ reference }: Draft, base: Digest, referee: Referee): Promise<Digest | undefined> {
  if (!reference) return undefined;
  const result = await patched(base, reference.path, referee);
  if ("tree" in result) return result.tree;
  throw new InputError(
    `${reference.where}: ${reference.path} does not apply to the workspace (${result.why}). Make it with \`git diff\` from the workspace as it is now.`,
  );
}
