export const fixed = (value: number | null | undefined): string => (value == null ? "–" : value.toFixed(2));
export const percent = (value: number | null | undefined): string =>
  value == null ? "–" : `${Math.round(value * 100)}%`;
export const dollars = (value: number): string => (value > 0 ? `$${value.toFixed(2)}` : "–");
export const amount = (value: number): string => (value > 0 ? value.toLocaleString("en") : "–");
export const when = (time: string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const words = (name: string): string => name.replaceAll("_", " ");
export const cut = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
