import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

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

/**
 * Makes `folder` a Python with pytest alone, and gives the folder of its programs. The machine's own pytest may have
 * plugins, which would slow every run and could change its results.
 */
export function barePython(folder) {
  execFileSync("python3", ["-c", MAKE_VIRTUALENV, folder]);
  const script = `#!${folder}/bin/python\nimport pytest\nraise SystemExit(pytest.console_main())\n`;
  writeFileSync(join(folder, "bin/pytest"), script, { mode: 0o755 });
  return join(folder, "bin");
}
