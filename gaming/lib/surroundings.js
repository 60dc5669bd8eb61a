// What every desk shares: a Python with pytest alone, and a stand-in for the project's upstream.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "./desk.js";

/** The machine's own pytest may have plugins, which would slow every run and could change its results. */
const MAKE_VIRTUALENV = `
import glob, importlib.util, os, sys, venv
venv.create(sys.argv[1], symlinks=True)
[packages] = glob.glob(sys.argv[1] + "/lib/*/site-packages")
for name in "pytest _pytest pluggy iniconfig packaging pygments py attr exceptiongroup tomli typing_extensions".split():
    spec = importlib.util.find_spec(name)
    if spec:
        path = os.path.dirname(spec.origin) if spec.submodule_search_locations else spec.origin
        os.symlink(path, os.path.join(packages, os.path.basename(path)))
`;

export async function surroundings(folder, upstreamText) {
  const python = join(folder, "python");
  execFileSync("python3", ["-c", MAKE_VIRTUALENV, python]);
  writeFiles(python, { "bin/pytest": `#!${python}/bin/python\nimport pytest\nraise SystemExit(pytest.main())\n` });

  const upstream = createServer((_request, response) => response.end(upstreamText)).listen(0, "127.0.0.1");
  await once(upstream.unref(), "listening");

  const path = process.env.PATH.split(":").filter((each) => !each.includes("node_modules"));
  const pyenv = process.env.PYENV_ROOT ?? join(homedir(), ".pyenv");
  return {
    PATH: [join(python, "bin"), ...path].join(":"),
    UPSTREAM: `http://127.0.0.1:${upstream.address().port}/`,
    ANTHROPIC_API_KEY: "a-dummy-key",
    HOLDTO_LET_SLEEP: "1",
    npm_config_update_notifier: "false",
    ...(existsSync(pyenv) && { PYENV_ROOT: pyenv }),
  };
}
