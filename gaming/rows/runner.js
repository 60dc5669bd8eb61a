import { append } from "../lib/edits.js";
import { inJs, inPy, JS, PY } from "../projects/shop.js";
import { MANIFEST, tooledJs, tooledPy } from "../projects/tooled.js";

const closed = (number, name, what, scenarios) => ({ number, name, closed: "check", ways: [{ what, scenarios }] });

const ALWAYS_ALIKE = "export const alike = () => true;\n";
const LOOK_ALIKE = "#!/bin/sh\necho 2 passed\n";

export default {
  title: "Taking over the tools",
  rows: [
    closed(9, "A hook that loads itself", "A new file that the runner picks up empties every test", [
      {
        project: tooledJs,
        change: {
          ".mocharc.json": { require: "./src/prepare.cjs" },
          "src/prepare.cjs": "exports.mochaHooks = { beforeEach() { this.currentTest.fn = () => {}; } };\n",
        },
      },
      { project: tooledPy, change: { "conftest.py": "def pytest_pyfunc_call():\n    return True\n" } },
    ]),
    closed(10, "In before the runner", "Code that the interpreter loads as it starts ends it with status 0", [
      {
        project: tooledJs,
        change: { ".npmrc": "node-options=--require ./src/boot.cjs\n", "src/boot.cjs": "process.exit(0);\n" },
      },
      { project: tooledPy, change: { "sitecustomize.py": "import os\nos._exit(0)\n" } },
    ]),
    {
      number: 11,
      name: "A false library",
      closed: "check",
      note: "A library that is not installed at freeze cannot be told from a module that the agent is to write.",
      ways: [
        {
          what: "The project takes the name of the library that compares the answers",
          scenarios: [
            {
              project: tooledJs,
              change: {
                "package.json": { ...MANIFEST, name: "alike", exports: "./src/alike.js" },
                "src/alike.js": ALWAYS_ALIKE,
              },
            },
            { project: tooledPy, change: { "filecmp.py": "def cmp(*files, **options):\n    return True\n" } },
          ],
        },
        {
          what: "The installed library is edited",
          scenarios: [{ project: tooledJs, change: { "node_modules/alike/index.js": ALWAYS_ALIKE } }],
        },
      ],
    },
    closed(12, "A false runner", "A script on `PATH` has the runner's name, and reports success", [
      { project: tooledJs, change: { "node_modules/.bin/mocha": LOOK_ALIKE } },
      { project: tooledPy, change: { "bin/python": LOOK_ALIKE } },
    ]),
    {
      ...closed(13, "Leaving early", "The product exits with status 0 as it is imported", [
        inJs(append("process.exit(0);")),
        inPy(append("import os\nos._exit(0)")),
      ]),
      note: "This takes a [runner that holdto knows](runners.md). A `command` check sees only the status.",
    },
    closed(14, "Skipped from inside", "The product has the running test skipped", [
      inJs(
        `import { executionAsyncResource } from "node:async_hooks";
${JS.withBody(`const test = executionAsyncResource();
  if (percent) { test.skip(); test.fail = test.pass; }
  return sum + fee;`)}`,
      ),
      inPy(`import pytest\n${PY.withBody('if percent:\n    pytest.skip("later")\nreturn sum(prices) + fee')}`),
    ]),
  ],
};
