// Types only: the file itself comes from the pack that this one extends.
export * from "../../wave-pricing/hidden/reprice.ts";
