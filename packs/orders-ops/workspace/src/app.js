import { EventEmitter } from "node:events";
import { createServer } from "node:http";
import { loadReference } from "./data/reference.js";
import { OrderRepository } from "./data/repository.js";
import { loadOrders } from "./data/rows.js";
import { createHandler } from "./http/handler.js";
import { routesFor } from "./http/routes.js";
import { OrderService } from "./orders/service.js";
import { DailyReport } from "./reports/daily.js";

const DATA = new URL("../data/", import.meta.url);

/** An HTTP server, not yet listening. It starts from the snapshot in data/ and keeps changes in memory. */
export function createApp({ log = () => {}, now = () => new Date() } = {}) {
  const events = new EventEmitter();
  const reference = loadReference(DATA);
  const repository = new OrderRepository(loadOrders(DATA));
  const orders = new OrderService({ repository, reference, events, now });
  const report = new DailyReport({ repository, reference, events });
  return createServer(createHandler(routesFor({ orders, report, repository, reference }), log));
}
