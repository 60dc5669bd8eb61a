// Types only: the file itself comes from the pack that this one extends.
export { default } from "../skill-audit-continuity/world.ts";
