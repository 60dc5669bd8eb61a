export const numberOf = (id) => Number(id.slice("ord_".length));

export class OrderRepository {
  #orders = new Map();
  #lastNumber = 0;

  constructor(orders) {
    for (const order of orders) this.save(order);
  }

  nextId() {
    return `ord_${this.#lastNumber + 1}`;
  }

  save(order) {
    this.#orders.set(order.id, order);
    this.#lastNumber = Math.max(this.#lastNumber, numberOf(order.id));
    return order;
  }

  find(id) {
    return this.#orders.get(id);
  }

  all() {
    return [...this.#orders.values()];
  }

  ofStore(store) {
    return this.all().filter((order) => order.store === store);
  }
}
