import type { BuiltinProof } from "../proofs.ts";

/** These two stand for checks that someone must write for the goal. */
export type GoalProof = "behaviour" | "target";

type Shape = {
  /** The built-in proofs, by milestone. */
  stages: [title: string, ...proofs: BuiltinProof[]][];
  goalProof: GoalProof;
  /** What the built-in proofs show when they all pass. */
  shows: string;
};

const BOOTS: Shape["stages"][number] = ["Project boots", "boots", "builds"];
const BUILDS: Shape["stages"][number] = ["Project builds", "builds"];

export const DOMAINS = {
  browser_game: {
    stages: [
      BOOTS,
      ["It draws, frame after frame", "renders", "game_loop"],
      ["The player moves", "responds_to_input", "navigates"],
      ["The player acts", "action_has_effect"],
      ["It survives play", "stable"],
      ["It is smooth", "performance_budget"],
    ],
    goalProof: "behaviour",
    shows: "a working game",
  },
  web_app: {
    stages: [BOOTS, ["The site is sound", "renders", "no_console_errors", "links_resolve"]],
    goalProof: "behaviour",
    shows: "a working site",
  },
  http_api: {
    stages: [BOOTS, ["Bad input is refused", "rejects_bad_input"]],
    goalProof: "behaviour",
    shows: "a working server",
  },
  cli: {
    stages: [BUILDS, ["It explains itself", "shows_help", "rejects_bad_usage"]],
    goalProof: "behaviour",
    shows: "a well-mannered program",
  },
  library: { stages: [BUILDS], goalProof: "behaviour", shows: "a project that builds" },
  metric: { stages: [BUILDS], goalProof: "target", shows: "a project that builds" },
  general: { stages: [BUILDS], goalProof: "behaviour", shows: "a project that builds" },
} satisfies Record<string, Shape>;

export type Domain = keyof typeof DOMAINS;

export const DOMAIN_NAMES = Object.keys(DOMAINS) as Domain[];

/** What was found in the repository. */
export type ProjectFacts = {
  hasCode: boolean;
  /** What it looks like, and the sign of that. */
  resembles?: { domain: Domain; sign: string };
  /** Its own commands, where it has them. */
  build?: string;
  serve?: string;
  program?: string;
  /** Another script runs its `start` script, which may therefore decide a check. */
  startIsUsed: boolean;
};
