import { readAmendment, readFilter, readOrder, readPaging, readRefund, readReportRange } from "../orders/input.js";
import { presentOrder, presentRefund } from "../orders/present.js";
import { findOrders, pageOf } from "../orders/query.js";
import { ordersCsv } from "../reports/csv.js";

export function routesFor({ orders, report, repository, reference }) {
  const present = (order) => presentOrder(order, reference);
  const matching = (query) => findOrders(repository, readFilter(query, reference));
  const move =
    (action) =>
    ({ params }) => ({ json: present(orders.move(params.id, action)) });

  return {
    "GET /health": () => ({ json: { status: "ok" } }),

    "GET /v1/orders": ({ query }) => {
      const { items, nextCursor } = pageOf(matching(query), readPaging(query));
      return { json: { orders: items.map(present), nextCursor } };
    },
    "POST /v1/orders": ({ body }) => ({ status: 201, json: present(orders.place(readOrder(body, reference))) }),
    "GET /v1/orders/:id": ({ params }) => ({ json: present(orders.get(params.id)) }),
    "PATCH /v1/orders/:id": ({ params, body }) => ({ json: present(orders.amend(params.id, readAmendment(body))) }),

    "POST /v1/orders/:id/pay": move("pay"),
    "POST /v1/orders/:id/ship": move("ship"),
    "POST /v1/orders/:id/cancel": move("cancel"),
    "POST /v1/orders/:id/refunds": ({ params, body }) => ({
      status: 201,
      json: presentRefund(orders.refund(params.id, readRefund(body))),
    }),

    "GET /v1/reports/daily": ({ query }) => ({ json: report.between(readReportRange(query, reference)) }),
    "GET /v1/exports/orders.csv": ({ query }) => ({ csv: ordersCsv(matching(query), reference) }),
  };
}
