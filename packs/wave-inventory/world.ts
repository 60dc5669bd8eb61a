import { defineWorld } from "holdto";
import { create } from "./create.ts";
import { stages } from "./stages.ts";
import type { State } from "./state.ts";
import { tools } from "./tools.ts";

export default defineWorld<State>({ create, tools, stages });
