"""Runs at the start of every Python under a tests check, or in a tree that is not at the workspace's path, so it
imports next to nothing until a runner is wanted."""

import os
import sys
from importlib.machinery import PathFinder

HERE = os.path.dirname(os.path.abspath(__file__))


def joiner(name):
    """Our module for a library. By now the tests may have taken our folder off the path."""
    if HERE not in sys.path:
        sys.path.append(HERE)
    return __import__(f"holdto_{name}")


class JoiningFinder:
    """Adds the plugins to unittest and doctest as they are imported."""

    def find_spec(self, name, path=None, target=None):
        if name not in ("unittest", "doctest"):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_join(module):
            execute(module)
            joiner(name).join(module)

        spec.loader.exec_module = execute_and_join
        return spec


def is_test_script(path):
    if not path.endswith(".py") or not os.path.isfile(path):
        return False
    with open(path, "rb") as script:
        return b"unittest.main(" in script.read()


def run_real_sitecustomize():
    others = [folder for folder in sys.path if os.path.dirname(os.path.abspath(folder)) != os.path.dirname(HERE)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is None or spec.loader is None:
        return
    module = type(sys)(spec.name)
    module.__spec__, module.__file__, module.__loader__ = spec, spec.origin, spec.loader
    if spec.submodule_search_locations is not None:
        module.__path__ = spec.submodule_search_locations
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)


if os.environ.get("HOLDTO_JUDGED_TREE"):
    joiner("moved")
if os.environ.get("HOLDTO_INVENTORY"):
    sys.meta_path.insert(0, JoiningFinder())
    # Before the script runs: one that fails on its first import is a test file all the same.
    if is_test_script(getattr(sys, "argv", [""])[0]):
        joiner("unittest").start_script(sys.argv[0])
run_real_sitecustomize()
