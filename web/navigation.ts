import { useEffect, useState } from "preact/hooks";

export function go(to: string): void {
  history.pushState(null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** This page's address with one part of its query changed. */
export function withQuery(changes: Record<string, string | number | undefined>): string {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) query.delete(name);
    else query.set(name, `${value}`);
  }
  return `${location.pathname}${query.size > 0 ? `?${query}` : ""}`;
}

export const queried = (name: string): string | undefined =>
  new URLSearchParams(location.search).get(name) ?? undefined;

/** Links stay plain links, and those within the site are followed without loading the page again. */
export function useAddress(): string {
  const [address, setAddress] = useState(location.href);
  useEffect(() => {
    addEventListener("popstate", () => setAddress(location.href));
    addEventListener("click", (event) => {
      const link = (event.target as Element).closest("a[href^='/']");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(link.getAttribute("href") as string);
    });
  }, []);
  return address;
}

/** A list's offset, from this part of the page's query, ready for the API's. */
export const offsetIn = (name = "offset"): string => encodeURIComponent(queried(name) ?? 0);
