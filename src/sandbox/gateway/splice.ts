import type { Duplex } from "node:stream";

/** Joins two connections. Each direction ends by itself, and a connection that breaks takes the other with it. */
export function splice(one: Duplex, other: Duplex): void {
  const pour = (from: Duplex, to: Duplex): void => {
    // One that had ended may have broken since, so the other goes too, once it has sent what it holds.
    from.on("error", () => {}).on("close", () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
    from.pipe(to);
  };
  pour(one, other);
  pour(other, one);
}
