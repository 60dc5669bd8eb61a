import { defineWorld } from "holdto";
import { actions } from "./actions.ts";
import { create } from "./create.ts";
import { reads } from "./reads.ts";
import { stages } from "./stages.ts";
import type { State } from "./state.ts";

export { clock, maskErrors, type State } from "./state.ts";

export default defineWorld<State>({ create, tools: { ...reads, ...actions }, stages });
