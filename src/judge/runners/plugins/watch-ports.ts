// Listens on each port in its arguments, on a check's private network, and prints those that the check connects to.

import { writeSync } from "node:fs";
import { createServer } from "node:net";

const listening = process.argv.slice(2).map(
  (port) =>
    new Promise((resolve) => {
      const server = createServer((socket) => {
        writeSync(1, `${port}\n`);
        socket.resetAndDestroy();
      });
      server.on("error", resolve).listen(Number(port), () => resolve(undefined));
    }),
);
void Promise.all(listening).then(() => writeSync(1, "ready\n"));
