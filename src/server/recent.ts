/** Keeps the few things that were asked for last. */
export function recent<Value>(most: number): (key: string, make: () => Value) => Value {
  const kept = new Map<string, Value>();
  return (key, make) => {
    const value = kept.get(key) ?? make();
    kept.delete(key);
    kept.set(key, value);
    if (kept.size > most) kept.delete(kept.keys().next().value as string);
    if (value instanceof Promise) value.catch(() => kept.delete(key));
    return value;
  };
}
