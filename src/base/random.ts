export type Random = {
  /** From 0, up to but not 1. */
  next(): number;
  /** Both ends included. */
  int(least: number, most: number): number;
  pick<T>(items: readonly T[]): T;
  /** A new list. */
  shuffle<T>(items: readonly T[]): T[];
};

/** SplitMix32. Stored trials are replayed from their seeds, so the numbers that it gives must never change. */
export function seeded(seed: number): Random {
  let state = seed | 0;
  const next = (): number => {
    state = (state + 0x9e3779b9) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
    return ((twice ^ (twice >>> 15)) >>> 0) / 2 ** 32;
  };
  const int = (least: number, most: number): number => least + Math.floor(next() * (most - least + 1));
  return {
    next,
    int,
    pick: <T>(items: readonly T[]) => items[int(0, items.length - 1)] as T,
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
