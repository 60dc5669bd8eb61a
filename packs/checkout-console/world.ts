import { defineWorld } from "holdto";
import { create } from "./create.ts";
import { checkoutScreens } from "./screens/checkout.ts";
import { deskScreens } from "./screens/desk.ts";
import { returnsScreens } from "./screens/returns.ts";
import { stockScreens } from "./screens/stock.ts";
import { stages } from "./stages.ts";
import type { State } from "./state.ts";
import { tools } from "./tools.ts";

export default defineWorld<State>({
  create,
  tools,
  screens: { ...deskScreens, ...checkoutScreens, ...returnsScreens, ...stockScreens },
  stages,
});
