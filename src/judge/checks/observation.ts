import type { ItemStatus } from "../../contract/contract.ts";

export type Item = {
  status: ItemStatus;
  message?: string;
  /** For a skip: the frozen source decides it, and not the product. */
  isWritten?: boolean;
};

/** What one run of a check showed, before it is decided. */
export type Observation = {
  /** The tests, test files or cases, by id. A command is one item. */
  items: Map<string, Item>;
  /** Null when it timed out. */
  code: number | null;
  /** As in "exited with status 1". */
  ending: string;
  output: string;
};

export const COMMAND_ITEM = "the command";

export function asCommand({ code, ending, output }: Omit<Observation, "items">): Observation {
  return { items: new Map([[COMMAND_ITEM, { status: code === 0 ? "pass" : "fail" }]]), code, ending, output };
}
