import { numberOf } from "../data/repository.js";
import { conflict, notFound, refused } from "../lib/errors.js";
import { checkCoupon } from "./coupons.js";
import { refundAmount } from "./refunds.js";
import { statusAfter, statusOf, unitsKept } from "./status.js";

/** Every change to an order. It emits "order" with the order as saved. */
export class OrderService {
  #repository;
  #reference;
  #events;
  #now;

  constructor({ repository, reference, events, now }) {
    this.#repository = repository;
    this.#reference = reference;
    this.#events = events;
    this.#now = now;
  }

  get(id) {
    const order = this.#repository.find(id);
    if (!order) throw notFound(`There is no order ${id}`);
    return order;
  }

  place({ store, customer, coupon, lines, placedAt = this.#now().toISOString() }) {
    const order = {
      id: this.#repository.nextId(),
      store,
      customer,
      status: "pending",
      placedAt,
      coupon,
      lines: lines.map((line) => ({ ...line, unitPrice: this.#listPrice(line.sku, store) })),
      refunds: [],
    };
    checkCoupon(order, this.#reference);
    return this.#save(order);
  }

  amend(id, { lines }) {
    const order = this.get(id);
    if (order.status !== "pending") throw conflict(`Cannot amend an order that is ${statusOf(order)}`);
    const agreed = new Map(order.lines.map((line) => [line.sku, line.unitPrice]));
    const priceOf = (sku) => agreed.get(sku) ?? this.#listPrice(sku, order.store);
    return this.#save({ ...order, lines: lines.map((line) => ({ ...line, unitPrice: priceOf(line.sku) })) });
  }

  move(id, action) {
    const order = this.get(id);
    return this.#save({ ...order, status: statusAfter(order, action) });
  }

  refund(id, { lines, refundedAt = this.#now().toISOString() }) {
    const order = this.get(id);
    const status = statusOf(order);
    if (status !== "paid" && status !== "shipped") throw conflict(`Cannot refund an order that is ${status}`);
    for (const { sku, quantity } of lines) {
      const line = order.lines.find((each) => each.sku === sku);
      if (!line || quantity > unitsKept(order, line))
        throw refused("not_refundable", `The order does not have ${quantity} of ${sku} left to refund`);
    }
    const last = Math.max(0, ...order.refunds.map((each) => Number(each.id.split("_").at(-1))));
    const refund = {
      id: `ref_${numberOf(id)}_${last + 1}`,
      refundedAt,
      amount: refundAmount(order, lines, this.#reference),
      lines,
    };
    this.#save({ ...order, refunds: [...order.refunds, refund] });
    return refund;
  }

  #listPrice(sku, store) {
    const product = this.#reference.products.get(sku);
    if (!product) throw refused("unknown_sku", `There is no product ${sku}`);
    return product.prices[this.#reference.stores.get(store).currency];
  }

  #save(order) {
    this.#repository.save(order);
    this.#events.emit("order", order);
    return order;
  }
}
