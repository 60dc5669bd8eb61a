import { dayOf, eachDay } from "../lib/dates.js";
import { sum } from "../lib/money.js";
import { isSale } from "../orders/status.js";
import { priceOrder } from "../pricing/price.js";
import { Cache } from "./cache.js";

const CACHED_DAYS = 2000;

/** Sales by store and day. The dashboards poll it, so each day's row is cached. */
export class DailyReport {
  #repository;
  #reference;
  #cache = new Cache(CACHED_DAYS);

  constructor({ repository, reference, events }) {
    this.#repository = repository;
    this.#reference = reference;
    events.on("order", (order) => this.#cache.drop(`${order.store}/${dayOf(order.placedAt)}`));
  }

  between({ store, from, to }) {
    return {
      store,
      currency: this.#reference.stores.get(store).currency,
      days: eachDay(from, to).map((day) => this.#cache.fetch(`${store}/${day}`, () => this.#row(store, day))),
    };
  }

  #row(store, day) {
    const sales = this.#repository.ofStore(store).filter(isSale);
    const placed = sales.filter((order) => dayOf(order.placedAt) === day);
    const totals = placed.map((order) => priceOrder(order, this.#reference).totals);
    const refunds = sales.flatMap((order) => order.refunds).filter((refund) => dayOf(refund.refundedAt) === day);
    return {
      day,
      orders: placed.length,
      sales: sum(totals, ({ total }) => total),
      tax: sum(totals, ({ tax }) => tax),
      refunds: sum(refunds, ({ amount }) => amount),
    };
  }
}
