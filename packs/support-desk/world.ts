import { defineWorld } from "holdto";
import { create } from "./create.ts";
import { referenceScreens } from "./screens/reference.ts";
import { ticketScreens } from "./screens/tickets.ts";
import { stages } from "./stages.ts";
import type { State } from "./state.ts";
import { tools } from "./tools.ts";

export { forceClose, NOW, type State } from "./state.ts";

export default defineWorld<State>({ create, tools, screens: { ...referenceScreens, ...ticketScreens }, stages });
