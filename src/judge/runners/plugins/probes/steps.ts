import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import { messageOf } from "../../../../base/errors.ts";
import { escapeRegExp } from "../../../../base/text.ts";
import type { BrowserStep } from "../../../../contract/schema.ts";
import { type Tab, type Tabs, unlessHung } from "./browser.ts";
import type { Finding, Job } from "./job.ts";

const STEP_MS = 5000;

/** The first of `ways` that finds something visible, once any does. "css=…" is a selector instead. */
async function find(page: Page, name: string, ways: (exact: boolean) => Locator[]): Promise<Locator> {
  const all = name.startsWith("css=") ? [page.locator(name)] : [...ways(true), ...ways(false)];
  const visible = all.map((way) => way.filter({ visible: true }));
  for (const deadline = Date.now() + STEP_MS; Date.now() < deadline; await sleep(50)) {
    for (const way of visible) if ((await way.count()) > 0) return way.first();
  }
  throw new Error(`nothing on the page matches "${name}"`);
}

/** Text in the page as it reads, or as it was written if a style changes its case, where "1 item" is not found in "11 items". */
async function shows(page: Page, text: string): Promise<boolean> {
  if (text.startsWith("css=")) return (await page.locator(text).filter({ visible: true }).count()) > 0;
  const words = escapeRegExp(text.trim()).replace(/\s+/g, "\\s+");
  const edged = `${/^\w/.test(text) ? "(?<!\\w)" : ""}${words}${/\w$/.test(text) ? "(?!\\w)" : ""}`;
  const read = await page.locator("body").innerText();
  if (new RegExp(edged).test(read)) return true;
  if (!new RegExp(edged, "i").test(read)) return false;
  return (await page.getByText(new RegExp(edged)).filter({ visible: true }).count()) > 0;
}

async function awaitText(page: Page, text: string, wanted: boolean): Promise<void> {
  for (const deadline = Date.now() + STEP_MS; Date.now() < deadline; await sleep(50)) {
    if ((await shows(page, text)) === wanted) return;
  }
  const body = (await page.locator("body").innerText()).replace(/\s+/g, " ").slice(0, 300);
  throw new Error(`the page ${wanted ? "does not show" : "still shows"} it. It reads: ${body}`);
}

async function perform(tab: Tab, step: BrowserStep): Promise<void> {
  const { page } = tab;
  const { go, click, fill, press, expect, absent, waitSeconds } = step;
  if (go !== undefined) return tab.load(go);
  if (expect !== undefined) return awaitText(page, expect, true);
  if (absent !== undefined) return awaitText(page, absent, false);
  if (waitSeconds !== undefined) return sleep(waitSeconds * 1000);
  if (press !== undefined) await page.keyboard.press(press);
  if (click !== undefined) {
    const target = await find(page, click, (exact) => [
      ...(["button", "link"] as const).map((role) => page.getByRole(role, { name: click, exact })),
      page.getByLabel(click, { exact }),
      page.getByText(click, { exact }),
    ]);
    await target.click({ timeout: STEP_MS });
  }
  for (const [name, value] of Object.entries(fill ?? {})) {
    const field = await find(page, name, (exact) => [
      page.getByLabel(name, { exact }),
      page.getByPlaceholder(name, { exact }),
      page.locator(`[name=${JSON.stringify(name)}]`),
    ]);
    if ((await field.locator("option").count()) > 0) await field.selectOption(`${value}`, { timeout: STEP_MS });
    else await field.fill(`${value}`, { timeout: STEP_MS });
  }
  await tab.settle();
}

export async function followSteps(
  tabs: Tabs,
  { steps, allowConsoleErrors }: Job & { task: "steps" },
): Promise<Finding> {
  const tab = await tabs.open();
  if (steps[0]?.go === undefined) await tab.load();
  for (const [done, step] of steps.entries()) {
    try {
      await unlessHung(perform(tab, step), 20_000 + (step.waitSeconds ?? 0) * 1000);
    } catch (error) {
      const errors = tab.errors.length > 0 ? ` The console has: ${tab.errors.join("; ")}` : "";
      const why = messageOf(error).split("\n")[0];
      return { met: false, done, reason: `step ${done + 1}, ${JSON.stringify(step)}: ${why}${errors}` };
    }
  }
  const done = steps.length;
  if (allowConsoleErrors || tab.errors.length === 0) return { met: true, done, reason: `all ${done} steps pass` };
  return { met: false, done, reason: `every step passes, but the console has errors: ${tab.errors.join("; ")}` };
}
