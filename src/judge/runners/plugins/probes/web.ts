import { setTimeout as sleep } from "node:timers/promises";
import { listSome } from "../../../../base/text.ts";
import { type Tabs, unlessHung } from "./browser.ts";
import { type Finding, met, unmet } from "./job.ts";
import { drawnCells } from "./picture.ts";

/** About one short word of text. */
const LEAST_DRAWN = 20;
const MAX_PAGES = 30;
const LINKS = "[...document.querySelectorAll('a[href]')].map((link) => String(link.href))";

export async function renders(tabs: Tabs): Promise<Finding> {
  const tab = await tabs.open();
  await tab.load();
  for (const deadline = Date.now() + 3000; Date.now() < deadline; await sleep(200)) {
    if (drawnCells(await tab.look()) >= LEAST_DRAWN) return met("the page shows something");
  }
  return unmet(`the page is blank${tab.errors.length > 0 ? `. The console has: ${tab.errors.join("; ")}` : ""}`);
}

export async function noConsoleErrors(tabs: Tabs): Promise<Finding> {
  const tab = await tabs.open();
  await tab.load();
  await sleep(1000);
  await tab.look();
  return tab.errors.length > 0 ? unmet(`the console has: ${tab.errors.join("; ")}`) : met("the console has no errors");
}

/** Follows the site's own links from its front page. */
export async function linksResolve(tabs: Tabs): Promise<Finding> {
  const tab = await tabs.open();
  await tab.load();
  const foundOn = new Map([["/", "/"]]);
  const broken: string[] = [];
  for (const [path, from] of foundOn) {
    const response = await tab.page.request.get(tabs.url + path, { maxRedirects: 0 });
    const status = response.status();
    // A page that wants a login is there.
    if (status >= 400 && status !== 401 && status !== 403)
      broken.push(`${path} (status ${status}, linked from ${from})`);
    const { location, "content-type": type, "content-disposition": download } = response.headers();
    const isPage = status === 200 && type?.includes("html") && !download;
    if (isPage) await tab.go(path);
    const links = isPage ? await unlessHung(tab.page.evaluate<string[]>(LINKS)) : location ? [location] : [];
    for (const link of links.filter((each) => URL.canParse(each, tabs.url + path))) {
      const { origin, pathname, search } = new URL(link, tabs.url + path);
      const isNew = origin === tabs.url && !foundOn.has(pathname + search);
      if (isNew && foundOn.size < MAX_PAGES) foundOn.set(pathname + search, path);
    }
  }
  return broken.length > 0 ? unmet(`broken links: ${listSome(broken)}`) : met(`all ${foundOn.size} addresses answer`);
}
