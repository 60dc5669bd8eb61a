import { join } from "node:path";
import { stateFolder } from "../base/paths.ts";
import { SESSIONS_VARIABLE } from "../tools/variables.ts";

export const sessionsFolder = (): string => process.env[SESSIONS_VARIABLE] || join(stateFolder(), "sessions");
