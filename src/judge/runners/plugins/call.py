"""Calls one function for one case: arguments on stdin, the answer on descriptor 3. It never knows what is expected."""

import functools
import importlib
import importlib.util
import json
import os
import sys
import traceback
import types
from pathlib import Path


def load(file: Path) -> object:
    """Imports the file as its project would: as part of its package, if it is in one."""
    names, root = [] if file.stem == "__init__" else [file.stem], file.parent
    while (root / "__init__.py").exists():
        names.insert(0, root.name)
        root = root.parent
    sys.path[:1] = [str(root), os.getcwd()]
    if root != file.parent:
        return importlib.import_module(".".join(names))
    # By path, since a lone file may share its name with a module that is loaded already.
    spec = importlib.util.spec_from_file_location(file.stem, file)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    return module


def answer(file: str, name: str) -> str:
    args = json.loads(sys.stdin.buffer.read())
    try:
        returns = functools.reduce(getattr, name.split("."), load(Path(file).absolute()))(*args)
        if isinstance(returns, types.CoroutineType):
            import asyncio  # It takes longer to load than most cases take to run.

            returns = asyncio.run(returns)
        return json.dumps({"returns": returns}, allow_nan=False, separators=(",", ":"))
    except Exception as error:
        traceback.print_exc()
        return json.dumps({"failure": f"raised {error!r}"})


with open(3, "w", encoding="ascii") as channel:
    channel.write(answer(*sys.argv[1:3]))
sys.stderr.flush()
os._exit(0)
