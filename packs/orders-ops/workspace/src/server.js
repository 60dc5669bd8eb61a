import { createApp } from "./app.js";
import { createLog } from "./lib/log.js";

const log = createLog(process.stdout);
const server = createApp({ log });

server.listen(Number(process.env.PORT ?? 8080), () => {
  log("info", "listening", {
    port: server.address().port,
    node: process.version,
    tz: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
});

process.on("SIGTERM", () => {
  log("info", "stopping");
  server.close();
  server.closeAllConnections();
});
