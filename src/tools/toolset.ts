import * as z from "zod";
import { InputError } from "../base/errors.ts";

/** What a call gives back: words for a reader, the same as data, and the exit status that goes with them. */
export type Reply = { text: string; data: unknown; exitCode: number };

export type Tool = {
  name: string;
  description: string;
  input: z.ZodType;
  /** Checks its input first. Rejects with an InputError when the caller is at fault. */
  call(input: unknown): Promise<Reply>;
};

export type Toolset = readonly Tool[];

export function tool<Input>(
  name: string,
  description: string,
  input: z.ZodType<Input>,
  run: (input: Input) => Promise<Reply>,
): Tool {
  return {
    name,
    description,
    input,
    async call(given) {
      const parsed = input.safeParse(given);
      if (!parsed.success) throw new InputError(`Bad arguments for ${name}: ${z.prettifyError(parsed.error)}`);
      return run(parsed.data);
    },
  };
}
