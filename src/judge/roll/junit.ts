import { resolve } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { isRecord } from "../../base/text.ts";
import type { RollEvent } from "../kit/events.ts";

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  parseTagValue: false,
  isArray: (name) => ["testsuite", "testcase", "failure", "error"].includes(name),
});

const text = (value: unknown): string => (typeof value === "string" ? value : "");
const children = (value: unknown): Record<string, unknown>[] => (Array.isArray(value) ? value.filter(isRecord) : []);

function testEvent(test: Record<string, unknown>, suites: string[], root: string): RollEvent {
  const [problem] = [test.failure, test.error].flatMap((found) => (Array.isArray(found) ? found : []));
  const message = isRecord(problem) ? text(problem["@message"]) || text(problem["#text"]) : text(problem);
  const [group = "tests", ...inner] = [text(test["@file"]), ...suites, text(test["@classname"])].filter(Boolean);
  const file = resolve(root, group);
  // How pytest reports a file that does not load: as a test that will be gone once it does.
  if (message === "collection failure") return { event: "end" };
  const status = problem !== undefined ? "fail" : "skipped" in test ? "skip" : "pass";
  return {
    event: "test",
    file,
    names: [...new Set(inner), text(test["@name"])],
    status,
    message: message.slice(0, 2000),
  };
}

function suiteEvents(suite: Record<string, unknown>, names: string[], root: string): RollEvent[] {
  return [
    ...children(suite.testcase).map((test) => testEvent(test, names, root)),
    ...children(suite.testsuite).flatMap((inner) => suiteEvents(inner, [...names, text(inner["@name"])], root)),
  ];
}

/** A JUnit XML report as one runner's events. Undefined when it is not one. */
export function junitEvents(xml: string, root: string): RollEvent[] | undefined {
  try {
    const document: Record<string, unknown> = parser.parse(xml, true);
    if (!("testsuites" in document || "testsuite" in document)) return undefined;
    const top = isRecord(document.testsuites) ? document.testsuites : document;
    return [{ event: "runner", name: "JUnit XML" }, ...suiteEvents(top, [], root), { event: "end" }];
  } catch {
    return undefined;
  }
}
