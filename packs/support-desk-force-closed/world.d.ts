// For the type checker alone. When the pack is loaded, the file of this name is its parent's.
export * from "../support-desk/world.ts";
export { default } from "../support-desk/world.ts";
