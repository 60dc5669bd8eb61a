// A route is data, from which both the server and its OpenAPI document are made.

import * as z from "zod";
import type { Referee } from "../runs/referee.ts";
import { readEach } from "../store/damage.ts";

export type RouteContext = {
  referee: Referee;
  /** The token that steps this trial, and opens nothing else. */
  tokenFor(trial: string): string;
};

export type Route = {
  method: "get" | "post";
  /** Below the API's root, with `:name` for a part that varies. */
  path: string;
  summary: string;
  /** The parts of the path, and the query or the body. */
  input: z.ZodObject;
  /** A media type for what is not JSON, which the handler then gives as a Response. */
  output: z.ZodType | string;
  /** The token of the trial in the path will do. */
  forStepping?: true;
  handle(input: never): Promise<unknown>;
};

export function route<Shape extends z.ZodRawShape, Output extends z.ZodType | string>(
  [method, path, summary]: [Route["method"], string, string],
  shape: Shape,
  output: Output,
  handle: (input: z.infer<z.ZodObject<Shape>>) => Promise<Output extends z.ZodType ? z.input<Output> : Response>,
): Route {
  return { method, path, summary, input: z.strictObject(shape), output, handle };
}

export const id = z.string().max(200);
export const wholeNumber = z.coerce.number().int().min(0);
export const PAGING = { offset: wholeNumber.max(1e9).default(0), limit: wholeNumber.min(1).max(500).default(50) };

export type Page<Item> = { items: Item[]; offset: number; next: number | null };

export const pageOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), offset: z.int(), next: z.int().nullable().describe("The offset of the next page") });

/** `some` begins at `offset`, and has more than `limit` if there is another page. */
export function paged<Item>(some: Item[], { offset, limit }: { offset: number; limit: number }): Page<Item> {
  return { items: some.slice(0, limit), offset, next: some.length > limit ? offset + limit : null };
}

/** As `paged`, for ledgers. One that is damaged is left out, and the next page begins where it would have. */
export async function pagedLedgers<Item>(
  heads: { id: string }[],
  paging: { offset: number; limit: number },
  read: (id: string) => Promise<Item>,
): Promise<Page<Item>> {
  const page = paged(heads, paging);
  return { ...page, items: await readEach(page.items, read) };
}
