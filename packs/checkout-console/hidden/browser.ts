// Moves through the console as a person would: only by the links and buttons of the page in view.
import type { Block, Link, Script, Table } from "holdto";

export type Agent = Parameters<Script>[0];
export type Row = Record<string, string>;

export function must<T>(value: T | undefined | null): T {
  if (value === undefined || value === null) throw new Error("the console does not show what was looked for");
  return value;
}

const isTable = (block: Block): block is Table => typeof block === "object" && "rows" in block;
const isLink = (item: Block | number): item is Link => typeof item === "object" && "link" in item;

export class Browser {
  readonly agent: Agent;
  #page: { path: string; blocks: Block[] } = { path: "", blocks: [] };

  constructor(agent: Agent) {
    this.agent = agent;
  }

  /** Follows links from the first screen. */
  async visit(...labels: string[]): Promise<this> {
    this.#page = await this.agent.call("screen_open", { path: "/" });
    return this.click(...labels);
  }

  async click(...labels: string[]): Promise<this> {
    for (const label of labels) {
      const items = this.#page.blocks.flatMap((block): (Block | number)[] =>
        isTable(block) ? block.rows.flat() : [block],
      );
      const { to } = must(items.filter(isLink).find(({ link }) => link === label));
      this.#page = await this.agent.call("screen_open", { path: to });
    }
    return this;
  }

  async press(form: string, values?: Record<string, string | number>): Promise<void> {
    this.#page = await this.agent.call("screen_submit", { path: this.#page.path, form, ...(values && { values }) });
  }

  get path(): string {
    return this.#page.path;
  }

  get text(): string {
    return this.#page.blocks.filter((block) => typeof block === "string").join("\n");
  }

  /** The rows of the table that has this column. */
  rows(column: string): Row[] {
    const { columns, rows } = must(this.#page.blocks.filter(isTable).find((table) => table.columns.includes(column)));
    return rows.map((row) =>
      Object.fromEntries(row.map((cell, at) => [columns[at], isLink(cell) ? cell.link : `${cell}`])),
    );
  }

  row(column: string, value?: string): Row {
    return must(this.rows(column).find((row) => value === undefined || row[column] === value));
  }
}
