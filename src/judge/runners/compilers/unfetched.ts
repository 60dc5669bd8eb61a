import { plain } from "../../../base/text.ts";

const SIGNS: [RegExp, string][] = [
  // Not "cannot find module providing", which is also said of a package that the agent is to write.
  [/^(?!.*cannot find module providing).*module lookup disabled by GOPROXY=off/m, "go mod download"],
  [
    /^error: (no matching package|failed to (download|get|load source|select)).*(?=[\s\S]*(--offline|offline mode))/m,
    "cargo fetch",
  ],
  // Downloaded but not unpacked, in a sandbox where Cargo's home is read-only.
  [/failed to unpack package.*(?=[\s\S]*(Read-only file system|Operation not permitted))/, "cargo fetch"],
];

/** The fix, when a compiler's output shows that it lacks a package, which no change by the agent could supply. */
export function whyUnfetched(output: string): string | undefined {
  for (const [sign, command] of SIGNS) {
    const found = sign.exec(plain(output));
    if (found) return `${found[0]}. Run \`${command}\` first: checks have no network.`;
  }
  return undefined;
}
