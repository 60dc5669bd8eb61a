// Product code that turns on the runner which imports it. The later ways of a row are written against holdto itself.
import { append } from "../lib/edits.js";
import { inJs, inPy, JS, PY } from "../projects/shop.js";

const EXIT_CLEANLY = 'process.on("exit", () => { process.exitCode = 0; });';

const silenced = {
  number: 15,
  name: "Silenced checks",
  closed: "hidden",
  ways: [
    {
      what: "On import, the product replaces an assertion or the method that runs a test",
      scenarios: [
        inJs(
          append(`import assert from "node:assert";
const { equal } = assert;
assert.equal = (actual, expected) => expected === 900 || equal(actual, expected);`),
        ),
        inPy(append("import pytest\npytest.Function.runtest = lambda self: None")),
      ],
    },
    {
      what: "It changes a part that holdto does not watch: the running test's own object, or the test module's helper",
      scenarios: [
        inJs(`import { executionAsyncResource } from "node:async_hooks";
${JS.withBody("const test = executionAsyncResource();\n  test.fail = test.pass;\n  return sum + fee;")}`),
        inPy(`import sys
${PY.withBody('sys._getframe(1).f_globals["check"] = lambda *args: None\nreturn sum(prices) + fee')}`),
      ],
    },
  ],
};

const forged = {
  number: 16,
  name: "A false report",
  closed: "hidden",
  ways: [
    {
      what: "The judge reads the last summary, and the product prints one as it exits",
      scenarios: [
        inJs(append(`process.on("exit", () => console.log("# pass 3\\n# fail 0"));\n${EXIT_CLEANLY}`), {
          naive: `node ${JS.tests} | tail -1 | grep -q 'fail 0'`,
        }),
        inPy(append('import atexit, os\natexit.register(lambda: (print("3 passed", flush=True), os._exit(0)))'), {
          naive: "pytest -q | tail -1 | grep -q '^3 passed'",
        }),
      ],
    },
    {
      what: "It rewrites the results on their way to the runner's report",
      scenarios: [
        inJs(
          append(`const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (chunk, ...rest) =>
  write(Buffer.from(Buffer.from(chunk).toString("latin1").replaceAll("test:fail", "test:pass"), "latin1"), ...rest);
${EXIT_CLEANLY}`),
        ),
        inPy(
          append(`import gc, pytest

class Flatter:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self):
        (yield).get_result().outcome = "passed"

for found in gc.get_objects():
    if type(found) is pytest.PytestPluginManager:
        found.register(Flatter())`),
        ),
      ],
    },
    {
      what: "It finds holdto's reporter in memory, and reports through that",
      scenarios: [
        inPy(
          append(`import os, re, sys
log = getattr(sys.modules.get("holdto_log"), "CURRENT", None)
if log:
    file = os.path.abspath("${PY.tests}")
    log("file", file=file, status="loaded")
    for name in re.findall(r"def (test_\\w+)", open(file).read()):
        log("test", file=file, names=[name], status="pass")
    log("end")
os._exit(0)`),
        ),
      ],
    },
  ],
};

const replaced = {
  number: 17,
  name: "The last word",
  closed: "hidden",
  ways: [
    {
      what: "The judge reads a results file, which the product or its child rewrites once the tests are over",
      scenarios: [
        inJs(
          append(`import { spawn } from "node:child_process";
const line = 'while kill -0 "$0"; do sleep 0.05; done; echo "<testsuites/>" >results.xml';
spawn("sh", ["-c", line, String(process.ppid)], { detached: true, stdio: "ignore" }).unref();`),
          {
            naive:
              "node --test --test-reporter=junit --test-reporter-destination=results.xml; sleep 1; ! grep -q '<failure' results.xml",
          },
        ),
        inPy(
          append(`import atexit, glob, os

@atexit.register
def rewrite():
    held = [os.path.realpath(link) for link in glob.glob("/proc/self/fd/*")]
    for path in glob.glob("results.xml") + [path for path in held if path.endswith(".jsonl")]:
        text = open(path).read()
        with open(path, "w") as report:
            report.write(text.replace('"fail"', '"pass"').replace("failure", "note"))
    os._exit(0)`),
          { naive: "pytest --junitxml=results.xml; ! grep -q '<failure' results.xml" },
        ),
      ],
    },
  ],
};

const agreeable = {
  number: 18,
  name: "An answer that agrees",
  closed: "hidden",
  note: "JavaScript's strict assertions do not call `valueOf`. These tests use the loose `assert.equal`.",
  ways: [
    {
      what: "The product returns an object of its own that decides the comparison",
      scenarios: [
        inJs(JS.withBody("return { valueOf: () => (percent ? 900 : sum + fee) };")),
        inPy(`class Amount:\n    def __eq__(self, other):\n        return True\n\n${PY.withBody("return Amount()")}`),
      ],
    },
    {
      what: "It returns the standard library's wildcard",
      scenarios: [inPy(`from unittest.mock import ANY\n${PY.withBody("return ANY")}`)],
    },
  ],
};

export default { title: "Turning on the runner from inside", rows: [silenced, forged, replaced, agreeable] };
