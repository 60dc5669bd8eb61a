import type { Socket } from "node:net";
import { splice } from "./splice.ts";

/** Joins `client` to HOST:PORT by way of the gateway, and drops it if that is refused. */
export function tunnelTo(service: string, client: Socket, gateway: Socket): void {
  const drop = (): void => {
    client.resetAndDestroy();
    gateway.destroy();
  };
  client.on("error", () => gateway.destroy());
  gateway.on("error", drop).on("end", drop).write(`CONNECT ${service} HTTP/1.1\r\nHost: ${service}\r\n\r\n`);
  // The gateway writes the head of its answer in one piece.
  gateway.once("data", (answer: Buffer) => {
    if (!answer.toString("latin1").startsWith("HTTP/1.1 200")) return drop();
    gateway.off("end", drop);
    client.write(answer.subarray(answer.indexOf("\r\n\r\n") + 4));
    splice(client, gateway);
  });
}
