// What a goal's domain asks for: its proofs and milestones, and the conventions that they rely on.
import { oneLine } from "../../base/text.ts";
import { BUILTIN_PROOFS, type BuiltinProof, needsServer } from "../proofs.ts";
import type { CheckSpecs, Milestone } from "../schema.ts";
import { asksForNew } from "./classify.ts";
import { DOMAINS, type Domain, type GoalProof, type ProjectFacts } from "./domains.ts";

export type Outline = {
  /** The program is yet to be written. Otherwise a built-in proof that fails now is no part of the goal. */
  isNew: boolean;
  checks: CheckSpecs["builtin"][];
  /** The built-in proofs, and last the goal's own, if it has one. */
  milestones: Milestone[];
  goalProof?: GoalProof;
  build?: string;
  install?: string;
  conventions: string[];
};

type Given = { goal: string; domain: Domain; waived: string[]; serve?: string; program?: string };

const NPM_BUILD = "test ! -f package.json || npm run build --if-present";
const NPM_INSTALL = "test ! -f package.json || npm install --no-audit --no-fund";
const GAME_CONVENTIONS = [
  "Play begins when / has loaded, or on Enter, which also begins it again after a loss.",
  "The arrow keys move or turn while they are held, and Space acts: it fires, jumps or uses.",
  "The game is judged by its pixels in an 800 by 600 window. It takes its time from the page's own timers or requestAnimationFrame, and its chance from Math.random.",
];

export function evaluatorsOf(checks: { builtin?: BuiltinProof; browser?: unknown }[]): string[] {
  const ids = checks.flatMap(({ builtin, browser }) =>
    builtin ? BUILTIN_PROOFS[builtin].evaluator : browser ? "playwright-web" : [],
  );
  return [...new Set(ids)].sort();
}

export function blindSpotOf(goal: string, domain: Domain): string {
  return `The built-in proofs show ${DOMAINS[domain].shows}. No check shows that it is what was asked for: "${oneLine(goal, 120)}".`;
}

export function outlineOf({ goal, domain, waived, ...given }: Given, facts: ProjectFacts): Outline {
  // "Create a login page", in a web app, is a change to it.
  const isAnother = domain === "browser_game" || domain !== facts.resembles?.domain;
  const isNew = !facts.hasCode || (isAnother && asksForNew(goal));
  const { stages, goalProof: own } = DOMAINS[domain];
  const isWanted = (proof: string): boolean => !waived.includes(proof);
  const proofs = stages.flatMap(([, ...names]) => names).filter(isWanted);
  const isServed = proofs.some(needsServer);
  const serve = given.serve ?? facts.serve ?? "npm start";
  const program = given.program ?? facts.program ?? "npm start --silent --";
  const build = facts.build ?? (isNew && !facts.serve && !facts.program ? NPM_BUILD : undefined);
  // Where nothing runs what was built, the build is that proof's alone, and cannot hold up the other checks.
  const isBuiltFirst = (isServed || domain === "cli") && proofs.includes("builds");
  const paths = [...new Set(goal.match(/(?<=\b(?:POST|PUT|PATCH) )\/[\w/-]*/g))];

  const checks = proofs.map((builtin): CheckSpecs["builtin"] => ({
    name: builtin,
    builtin,
    ...(needsServer(builtin) && { serve }),
    ...(BUILTIN_PROOFS[builtin].needs === "program" && { program }),
    ...(builtin === "builds" && build && !isBuiltFirst && { program: build }),
    ...(builtin === "rejects_bad_input" && paths.length > 0 && { paths }),
  }));
  // No check could tell Doom from another game, so a new game is held to the built-in proofs alone.
  const goalProof = (domain === "browser_game" && isNew) || !isWanted(own) ? undefined : own;
  const milestones = [...stages, ["The goal", ...(goalProof ? [goalProof] : [])]].map(([title = "", ...names], at) => ({
    id: `m${at}`,
    title,
    proofs: names.filter(isWanted),
  }));
  const conventions = [
    isServed && `\`${serve}\` starts the server, which listens on 127.0.0.1 at $PORT and can reach no other host.`,
    domain === "cli" && `\`${program}\` runs the program, with its arguments after that.`,
    ...(domain === "browser_game" ? GAME_CONVENTIONS : []),
  ];
  return {
    isNew,
    checks,
    milestones: milestones.filter((milestone) => milestone.proofs.length > 0),
    goalProof,
    build: isBuiltFirst ? build : undefined,
    install: facts.hasCode ? undefined : NPM_INSTALL,
    conventions: conventions.filter((line) => typeof line === "string"),
  };
}
