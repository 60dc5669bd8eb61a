// Types only: the file itself comes from the pack that this one extends.
export * from "../../stalled-release-train/hidden/shifts.ts";
