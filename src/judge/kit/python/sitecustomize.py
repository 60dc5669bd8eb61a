"""Runs at the start of every Python under a tests check, so it imports next to nothing until unittest is wanted."""

import os
import sys
from importlib.machinery import PathFinder


class UnittestFinder:
    """Joins roll call to unittest as that is imported."""

    def find_spec(self, name, path=None, target=None):
        if name != "unittest":
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_join(module):
            execute(module)
            __import__("holdto_unittest").join(module)

        spec.loader.exec_module = execute_and_join
        return spec


def is_test_script(path):
    if not path.endswith(".py") or not os.path.isfile(path):
        return False
    with open(path, "rb") as script:
        return b"unittest.main(" in script.read()


def run_real_sitecustomize():
    here = os.path.dirname(os.path.abspath(__file__))
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if os.path.abspath(folder) != here])
    if spec is None or spec.loader is None:
        return
    module = type(sys)(spec.name)
    module.__spec__, module.__file__, module.__loader__ = spec, spec.origin, spec.loader
    if spec.submodule_search_locations is not None:
        module.__path__ = spec.submodule_search_locations
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)


if os.environ.get("HOLDTO_ROLL"):
    sys.meta_path.insert(0, UnittestFinder())
    # Before the script runs: one that fails on its first import is a test file all the same.
    if is_test_script(getattr(sys, "argv", [""])[0]):
        __import__("holdto_unittest").start_script(sys.argv[0])
run_real_sitecustomize()
