import { currentFolder } from "../base/context.ts";
import { InputError } from "../base/errors.ts";
import { openReferee, type Referee } from "../runs/referee.ts";
import { findRun } from "../runs/state/find.ts";
import { parseRunId, type Run } from "../runs/state/ledger.ts";
import { hasStore } from "../store/home.ts";

/** How a caller follows and stops an operation. */
export type Listener = Pick<Referee, "signal" | "tell">;

/** One command, or one call of the library. Its store is opened when first needed, so that bad input creates none. */
export class Caller implements Listener, AsyncDisposable {
  readonly signal: AbortSignal;
  readonly tell: Listener["tell"];
  #referee: Referee | undefined;

  constructor({ signal, tell }: Listener) {
    this.signal = signal;
    this.tell = tell;
  }

  async referee(home?: string): Promise<Referee> {
    this.#referee ??= await openReferee({ home, signal: this.signal, tell: this.tell });
    return this.#referee;
  }

  /** The named run, or this workspace's latest. Looking for one creates nothing. */
  async run(id: string | undefined): Promise<Run> {
    if (id !== undefined) parseRunId(id);
    if (!hasStore())
      throw new InputError(`There is no run ${id ?? "yet"}. Begin one with \`holdto run\` or \`holdto start\`.`);
    return findRun(await this.referee(), id, currentFolder());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#referee?.[Symbol.asyncDispose]();
    this.#referee = undefined;
  }
}
