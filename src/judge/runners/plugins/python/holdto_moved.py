"""Where the tree is not at the workspace's path, leads editable installs to it. Those in a virtualenv that is part of
the tree are rewritten on disk; these are the ones in a Python outside it, which is not ours to change."""

import os
import sys

WORKSPACE = os.environ["HOLDTO_JUDGED_FROM"]
TREE = os.environ["HOLDTO_JUDGED_TREE"]


def moved(path):
    for form in (path, os.path.realpath(path)):
        if (form + os.sep).startswith(WORKSPACE + os.sep):
            return TREE + form[len(WORKSPACE) :]
    return path


def listed_folders():
    """What the .pth files name. Python has passed over each folder that it could not see."""
    for packages in list(sys.path):
        if os.path.basename(packages) not in ("site-packages", "dist-packages") or not os.path.isdir(packages):
            continue
        for name in sorted(os.listdir(packages)):
            if name.endswith(".pth") and os.access(os.path.join(packages, name), os.R_OK):
                with open(os.path.join(packages, name), "rb") as lines:
                    yield from (os.fsdecode(line.rstrip()) for line in lines if line.startswith(b"/"))


def finder_tables():
    """From a module's name to its path or paths, as setuptools and the `editables` library keep them."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            yield getattr(module, "MAPPING", {})
            yield getattr(module, "NAMESPACES", {})
    for finder in sys.meta_path:
        yield getattr(finder, "_redirections", {})


sys.path[:] = [moved(folder) if os.path.isabs(folder) else folder for folder in sys.path]
for folder in list(listed_folders()):
    if moved(folder) != folder and moved(folder) not in sys.path:
        sys.path.append(moved(folder))
for table in finder_tables():
    for name, paths in table.items():
        table[name] = moved(paths) if isinstance(paths, str) else [moved(path) if os.path.isabs(path) else path for path in paths]
