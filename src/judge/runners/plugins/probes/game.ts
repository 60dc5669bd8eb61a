import type { Tab, Tabs } from "./browser.ts";

export const ARROWS = ["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"] as const;

/**
 * Otherwise the arrows and the space bar scroll a tall page, and a still image answers to input. The page must not
 * notice, since many a game ignores a key whose default has been prevented.
 */
const NO_SCROLLING = `addEventListener("keydown", (event) => {
  if (!/^(Arrow| $)/.test(event.key)) return;
  event.preventDefault();
  let byPage = false;
  event.preventDefault = () => { byPage = true; };
  Object.defineProperty(event, "defaultPrevented", { get: () => byPage });
}, true);`;

export async function openGame(tabs: Tabs): Promise<Tab> {
  const tab = await tabs.open();
  await tab.page.addInitScript(NO_SCROLLING);
  return tab;
}

/** The same numbers every time, from 0 to 1. */
export function seededRandom(): () => number {
  let state = 1;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
