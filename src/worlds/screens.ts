// A world's screens, as two tools. The HTML pages make the same calls, and so have the same effect.
import * as z from "zod";
import {
  type Block,
  defineTool,
  type Form,
  type Moment,
  refuse,
  type Screen,
  type World,
  type WorldTool,
} from "./world.ts";

/** A screen as data. `message` is what the form just submitted has said. */
export type Page = {
  path: string;
  message?: string;
  title: string;
  blocks: (Exclude<Block, Form> | Omit<Form, "submit">)[];
};

export const OPEN = "screen_open";
export const SUBMIT = "screen_submit";

const isForm = (block: Block): block is Form => typeof block === "object" && "form" in block;

function screenAt<State>(
  { screens = {} }: World<State>,
  state: State,
  path: string,
  moment: Moment,
): Screen | undefined {
  const given = path.split("/").filter(Boolean);
  for (const [pattern, draw] of Object.entries(screens)) {
    const wanted = pattern.split("/").filter(Boolean);
    if (wanted.length !== given.length || wanted.some((part, at) => part[0] !== ":" && part !== given[at])) continue;
    const parts = wanted.flatMap((part, at) => (part[0] === ":" ? [[part.slice(1), given[at]]] : []));
    return draw(state, Object.fromEntries(parts), moment);
  }
  return undefined;
}

function pageOf(path: string, { title, blocks }: Screen, message?: string): Page {
  return {
    path,
    message,
    title,
    blocks: blocks.map((block) => (isForm(block) ? { form: block.form, fields: block.fields } : block)),
  };
}

function valuesFor({ form, fields = [] }: Form, given: Record<string, string | number>): Record<string, string> {
  const stray = Object.keys(given).find((key) => !fields.some(({ name }) => name === key));
  if (stray !== undefined)
    refuse(`"${form}" has no field "${stray}". It has: ${fields.map(({ name }) => name).join(", ") || "none"}.`);
  return Object.fromEntries(
    fields.map(({ name, value, options }) => {
      const chosen = `${(Object.hasOwn(given, name) ? given[name] : undefined) ?? value ?? options?.[0] ?? ""}`;
      return [
        name,
        !options || options.includes(chosen) ? chosen : refuse(`${name} must be one of: ${options.join(", ")}.`),
      ];
    }),
  );
}

export function screenTools<State>(world: World<State>): Record<string, WorldTool<State>> {
  const found = (state: State, path: string, moment: Moment): Screen =>
    screenAt(world, state, path, moment) ?? refuse(`There is no screen at ${path}. Start from /.`);
  const path = z.string().max(500).describe("As a link gives it; / is the first screen");
  return {
    [OPEN]: defineTool({
      description: "Shows a screen of the console, with its links and forms.",
      access: "read",
      input: z.object({ path }),
      run: (state: State, input, moment) => pageOf(input.path, found(state, input.path, moment)),
    }),
    [SUBMIT]: defineTool({
      description: "Fills in a form on a screen and presses its button. Shows the screen that follows.",
      access: "act",
      input: z.object({
        path,
        form: z.string().describe("The label of its button"),
        values: z
          .record(z.string(), z.union([z.string(), z.number()]))
          .optional()
          .describe("By the name of each field"),
      }),
      run(state: State, input, moment) {
        const forms = found(state, input.path, moment).blocks.filter(isForm);
        const form =
          forms.find((each) => each.form === input.form) ?? refuse(`${input.path} has no form "${input.form}".`);
        const said = form.submit(valuesFor(form, input.values ?? {}));
        const { message, to } = typeof said === "string" ? { message: said, to: input.path } : said;
        const next = screenAt(world, state, to, moment);
        return pageOf(next ? to : "/", next ?? found(state, "/", moment), message);
      },
    }),
  };
}
