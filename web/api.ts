// The server, as the page sees it.
import { useEffect, useState } from "preact/hooks";
import type * as z from "zod";
import type * as shapes from "../src/server/shapes.ts";

export type Shape<Name extends keyof typeof shapes> = z.infer<(typeof shapes)[Name]>;
export type Page<Item> = { items: Item[]; offset: number; next: number | null };
export type Loaded<Data> = { data?: Data; error?: string };

const POLL_MS = 2000;

/** The token comes in the URL's fragment, which no request carries, and is then kept for this origin alone. */
export function takeToken(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

/** With a `body`, it is a POST. Rejects with the server's own words. */
export async function request(path: string, body?: object): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/v1${path}`, {
    headers,
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => {
    throw new Error("The server does not answer. `holdto view` starts it again.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** Asks again every two seconds, while the page is in view. What it last had stays through a failure. */
export function useLive<Data>(path: string, isFinal = false): Loaded<Data> {
  const [state, setState] = useState<Loaded<Data> & { path?: string }>({});
  useEffect(() => {
    let [isWanted, last, timer] = [true, "", 0];
    const load = async (): Promise<void> => {
      try {
        const text = document.hidden && last ? last : await (await request(path)).text();
        if (isWanted && text !== last) setState({ path, data: JSON.parse(text) });
        last = text;
        if (isFinal) return;
      } catch (error) {
        last = "";
        if (isWanted)
          setState((old) => ({
            path,
            data: old.path === path ? old.data : undefined,
            error: (error as Error).message,
          }));
      }
      if (isWanted) timer = window.setTimeout(load, POLL_MS);
    };
    void load();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [path, isFinal]);
  return state.path === path ? state : {};
}
