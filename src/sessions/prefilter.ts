// Compiling a scope's patterns costs a tenth of a whole hook call. Most paths can be cleared without them.
import type { Scope } from "../contract/scope.ts";

/** For each group of patterns, texts of which a path must contain one to match any. */
export type Prefilter = Record<keyof Scope["patterns"], string[]>;

function spellingsOf(pattern: string): string[] {
  const [, before, choices, after] = /^(.*)\{([^{}]*)\}(.*)$/.exec(pattern) ?? [];
  return choices?.split(",").flatMap((choice) => spellingsOf(`${before}${choice}${after}`)) ?? [pattern];
}

function longestLiteral(spelling: string): string {
  return spelling.split(/\*|\[.*?\]/).reduce((longest, piece) => (piece.length > longest.length ? piece : longest));
}

export function prefilterOf({ patterns: { tests, config, dependencies } }: Scope): Prefilter {
  const literals = (patterns: string[]): string[] => [...new Set(patterns.flatMap(spellingsOf).map(longestLiteral))];
  return { tests: literals(tests), config: literals(config), dependencies: literals(dependencies) };
}

/** A scope that treats each of `paths` as `scope` does. */
export function narrowedTo(paths: string[], scope: Scope, literals: Prefilter): Scope {
  const all = paths.join("\0");
  const kept = (group: keyof Prefilter): string[] =>
    literals[group].some((literal) => all.includes(literal)) ? scope.patterns[group] : [];
  return { ...scope, patterns: { tests: kept("tests"), config: kept("config"), dependencies: kept("dependencies") } };
}
