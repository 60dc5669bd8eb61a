import { loginSecrets } from "../agents/sandbox/user-state.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { type Home, openHome } from "../store/home.ts";
import { runFolderIn } from "../store/layout.ts";
import type { Progress } from "./state/progress.ts";

/** What every operation on runs is given. */
export interface Referee extends Home {
  signal: AbortSignal;
  tell(progress: Progress): void;
}

export type RefereeOptions = { home?: string; signal?: AbortSignal; tell?: Referee["tell"] };

/** Holds what only this machine's judge needs for one run: the frozen dependencies, and any copy of the workspace. */
export function runFolder({ home }: Referee, id: string): string {
  return runFolderIn(home, id);
}

/** A state comes from the store, and is redacted already. */
function redacted(progress: Progress, redactor: Redactor): Progress {
  if (progress.type === "launched") return { ...progress, agent: redactor.redact(progress.agent) };
  return "state" in progress ? progress : redactor.redactAll(progress);
}

export async function openReferee({ home, signal, tell }: RefereeOptions = {}): Promise<Referee> {
  const opened = await openHome(home);
  opened.redactor.addSource("logins", () => Object.entries(loginSecrets()));
  return {
    ...opened,
    signal: signal ?? new AbortController().signal,
    tell: (progress) => tell?.(redacted(progress, opened.redactor)),
  };
}
