import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/lib/install.js";

const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`),
].filter((path) => path.endsWith(".md"));
const prose = (file) => readFileSync(file, "utf8").replace(/^```.*?^```/gms, "");
const anchorsIn = (file) =>
  Array.from(prose(file).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link in the docs leads to a file, and to a heading in it", () => {
  const links = pages.flatMap((page) =>
    Array.from(prose(join(ROOT, page)).matchAll(/\]\((?!\w+:)([^)]+)\)/g), ([, to]) => [page, to]),
  );
  const broken = links.filter(([page, to]) => {
    const [path, anchor] = to.split("#");
    const file = join(ROOT, path ? join(dirname(page), path) : page);
    return !existsSync(file) || (anchor && !anchorsIn(file).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});
