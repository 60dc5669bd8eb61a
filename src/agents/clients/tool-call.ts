/** A change that a file tool is about to make. `path` is absolute. */
export type Edit =
  | { kind: "delete"; path: string }
  /**
   * `result` is given the file's present text, if it has one, or for a move that of `from`.
   * Undefined: the outcome cannot be told.
   */
  | { kind: "write"; path: string; from?: string; result(old: string | undefined): string | undefined };

/** A tool call in the same terms for every client. Where a tool has a like in Claude Code, it has that one's name. */
export type ToolCall = {
  tool: string;
  input: Record<string, unknown>;
  /** Where its command starts. */
  cwd: string;
  /** The shell command line that it runs, if any. */
  command?: string;
  edits: Edit[];
};
