// Waits until something listens on a loopback port, and prints its URL.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

async function main(port: number): Promise<void> {
  for (; ; await sleep(50)) {
    for (const host of ["127.0.0.1", "::1"]) {
      const socket = connect({ host, port });
      const isOpen = await once(socket, "connect").then(
        // A connection to a port of the ephemeral range can meet itself.
        () => socket.localPort !== port,
        () => false,
      );
      socket.destroy();
      if (isOpen) return void console.log(`http://${host.includes(":") ? `[${host}]` : host}:${port}`);
    }
  }
}

void main(Number(process.argv[2]));
