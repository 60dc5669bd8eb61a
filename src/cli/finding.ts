/** A fault stops holdto from working. With a warning it works, and promises less. */
export type Finding = { status: "ok" | "warning" | "fault"; detail: string };
