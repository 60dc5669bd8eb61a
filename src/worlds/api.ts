// What `import … from "holdto"` gives.
export * as z from "zod";
export type { Random } from "../base/random.ts";
export type {
  Access,
  Block,
  Ending,
  Field,
  Form,
  Happening,
  Link,
  Moment,
  Role,
  Screen,
  Script,
  Table,
  World,
  WorldTool,
} from "./world.ts";
export { defineTool, defineWorld, refuse } from "./world.ts";
