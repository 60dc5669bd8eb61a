// For the type checker alone. When the pack is loaded, the file of this name is its parent's.
export * from "../eu-payments-incident/world.ts";
export { default } from "../eu-payments-incident/world.ts";
