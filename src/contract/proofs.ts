// The proofs that holdto can judge with no check written for the goal, and the evaluator that each belongs to.

/** What a proof needs besides the tree: the command that starts a server, Chromium too, or the program under test. */
type Needs = "nothing" | "program" | "server" | "browser";

export const BUILTIN_PROOFS = {
  builds: { evaluator: "shell-core", needs: "nothing" },
  boots: { evaluator: "shell-core", needs: "server" },
  shows_help: { evaluator: "shell-core", needs: "program" },
  rejects_bad_usage: { evaluator: "shell-core", needs: "program" },
  rejects_bad_input: { evaluator: "http-api", needs: "server" },
  renders: { evaluator: "playwright-web", needs: "browser" },
  no_console_errors: { evaluator: "playwright-web", needs: "browser" },
  links_resolve: { evaluator: "playwright-web", needs: "browser" },
  game_loop: { evaluator: "browser-game", needs: "browser" },
  responds_to_input: { evaluator: "browser-game", needs: "browser" },
  navigates: { evaluator: "browser-game", needs: "browser" },
  action_has_effect: { evaluator: "browser-game", needs: "browser" },
  stable: { evaluator: "browser-game", needs: "browser" },
  performance_budget: { evaluator: "browser-game", needs: "browser" },
} as const satisfies Record<string, { evaluator: string; needs: Needs }>;

export type BuiltinProof = keyof typeof BUILTIN_PROOFS;

export const needsBrowser = (proof: BuiltinProof): boolean => BUILTIN_PROOFS[proof].needs === "browser";
export const needsServer = (proof: BuiltinProof): boolean =>
  needsBrowser(proof) || BUILTIN_PROOFS[proof].needs === "server";

/** What each proof asks, as the agent is told. */
export const PROOF_RULES: Record<BuiltinProof, string> = {
  builds: "there is a project, and it installs and builds",
  boots: "the server listens within 30 s, and GET / is no 5xx",
  shows_help: "--help exits 0 and prints how to use the program",
  rejects_bad_usage: "an unknown option exits non-zero with a message on stderr, and no stack trace",
  rejects_bad_input: "unknown routes, malformed paths and malformed JSON get a 4xx, and the server lives on",
  renders: "the page at / is not blank in an 800 by 600 window",
  no_console_errors: "the page at / throws nothing and logs no error",
  links_resolve: "no link within the site is broken",
  game_loop: "the picture keeps changing over time, by itself or while an arrow key is held",
  responds_to_input: "an arrow key changes the picture in a way that no input does not",
  navigates:
    "from the start, Left moves or turns and Right undoes it, or else Up and Down do; a player that never stops is steered opposite ways by them",
  action_has_effect: "Space changes the picture within half a second",
  stable: "after a minute of random keys nothing has thrown, and the picture still moves",
  performance_budget: "while arrow keys are held, 24 new frames are painted a second, with no GPU",
};
