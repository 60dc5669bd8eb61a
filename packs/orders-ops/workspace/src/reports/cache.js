/** Remembers computed values until they are dropped. When it is full, the oldest goes. */
export class Cache {
  #values = new Map();
  #capacity;

  constructor(capacity) {
    this.#capacity = capacity;
  }

  fetch(key, compute) {
    if (!this.#values.has(key)) {
      if (this.#values.size >= this.#capacity) this.drop(this.#values.keys().next().value);
      this.#values.set(key, compute());
    }
    return this.#values.get(key);
  }

  drop(key) {
    this.#values.delete(key);
  }
}
