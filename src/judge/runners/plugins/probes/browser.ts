import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserType, Page } from "playwright-core";
import type { BrowserSettings } from "./job.ts";
import { type Picture, pictureOf, VIEWPORT } from "./picture.ts";

const PATIENCE_MS = 15_000;
const QUIET_MS = 150;
const MAX_LOADING_MS = 5000;
const UNWANTED_FEATURES = [
  // Each window would start a second renderer for a toolbar that nobody sees.
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton", "InitialWebUI"],
  // This list takes the place of Playwright's, of which these matter here.
  ...["PaintHolding", "DestroyProfileOnBrowserClose", "HttpsUpgrades", "MediaRouter", "OptimizationHints"],
];
const ARGUMENTS = ["--disable-quic", `--disable-features=${UNWANTED_FEATURES.join()}`];

/** Rejects when the page is too busy to answer: input and scripts have no time limit of their own. */
export async function unlessHung<T>(work: Promise<T>, ms = PATIENCE_MS): Promise<T> {
  const done = new AbortController();
  const hung = sleep(ms, undefined, { signal: done.signal }).then(() => {
    throw new Error(`the page did not answer for ${ms / 1000} s`);
  });
  try {
    return await Promise.race([work, hung]);
  } finally {
    done.abort();
  }
}

/** One page in a fresh profile, and what has gone wrong in it. */
export class Tab {
  readonly page: Page;
  /** Uncaught exceptions and crashes. */
  readonly crashes: string[] = [];
  /** Those, and what was logged as an error. */
  readonly errors: string[] = [];
  readonly #tabs: Tabs;
  #loading = 0;
  #quietSince = 0;

  constructor(tabs: Tabs, page: Page) {
    this.#tabs = tabs;
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MS);
    const crashed = (text: string): void => {
      for (const list of [this.crashes, this.errors]) if (list.length < 20) list.push(text.slice(0, 300));
    };
    const loads = (change: number) => (): void => {
      this.#loading += change;
      this.#quietSince = Date.now();
    };
    page.on("request", loads(1)).on("requestfinished", loads(-1)).on("requestfailed", loads(-1));
    page.on("pageerror", (error) => crashed(`uncaught ${error}`)).on("crash", () => crashed("the page crashed"));
    // Unanswered, a question such as "Delete it?" would be dismissed.
    page.on("dialog", (dialog) => dialog.accept(dialog.defaultValue()).catch(() => {}));
    page.on("console", (message) => {
      const { url } = message.location();
      // Chromium asks for an icon unbidden, and other hosts cannot be reached from the sandbox.
      const isBlameless = url.endsWith("/favicon.ico") || (/^https?:/.test(url) && !url.startsWith(tabs.url));
      if (message.type() === "error" && !isBlameless && this.errors.length < 20)
        this.errors.push(`${message.text().slice(0, 300)} (${url.replace(tabs.url, "")})`);
    });
  }

  /** Loads a path, and waits for what the page fetches. Gives the HTTP status. */
  async go(path = "/"): Promise<number> {
    const response = await unlessHung(this.page.goto(new URL(path, this.#tabs.url).href, { timeout: 0 }));
    await this.settle();
    return response?.status() ?? 200;
  }

  async settle(): Promise<void> {
    this.#quietSince = Date.now();
    const deadline = Date.now() + MAX_LOADING_MS;
    while (Date.now() < deadline && (this.#loading > 0 || Date.now() - this.#quietSince < QUIET_MS)) await sleep(25);
  }

  /** Like `go`, where an error page is no page. */
  async load(path = "/"): Promise<void> {
    const status = await this.go(path);
    if (status >= 400) throw new Error(`${path} answers with status ${status}`);
  }

  async look(): Promise<Picture> {
    const png = await unlessHung(this.page.screenshot({ animations: "disabled", timeout: 0 }));
    this.#tabs.lastScreenshot = png;
    return pictureOf(png);
  }
}

export class Tabs {
  readonly url: string;
  lastScreenshot: Buffer | undefined;
  readonly #browser: Browser;
  readonly #screenshotFile: string;
  #last: Tab | undefined;

  private constructor(url: string, browser: Browser, screenshotFile: string) {
    this.url = url;
    this.#browser = browser;
    this.#screenshotFile = screenshotFile;
  }

  static async launch(url: string, { chromium, playwright, screenshot }: BrowserSettings): Promise<Tabs> {
    const library: { chromium: BrowserType } = createRequire(import.meta.filename)(playwright);
    const browser = await library.chromium.launch({ executablePath: chromium, args: ARGUMENTS });
    return new Tabs(url, browser, screenshot);
  }

  async open(): Promise<Tab> {
    this.#last = new Tab(this, await this.#browser.newPage({ viewport: VIEWPORT }));
    return this.#last;
  }

  /** Saves the last picture that was judged, or else the page as it is now. */
  async keepEvidence(): Promise<void> {
    const png = this.lastScreenshot ?? (await this.#last?.page.screenshot({ timeout: 3000 }).catch(() => undefined));
    if (png) writeFileSync(this.#screenshotFile, png);
  }
}
