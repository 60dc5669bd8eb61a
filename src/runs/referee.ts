import { type Home, openHome } from "../store/home.ts";
import { runFolderIn } from "../store/layout.ts";
import type { Progress } from "./progress.ts";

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

export async function openReferee({ home, signal, tell }: RefereeOptions = {}): Promise<Referee> {
  return { ...(await openHome(home)), signal: signal ?? new AbortController().signal, tell: tell ?? (() => {}) };
}
