"""Watches what the tests share with the code that they test. The judge decides who may change it."""

import functools
import os
import re
import sys
from importlib.machinery import PathFinder
from types import FunctionType
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

from holdto_log import Log

# The modules that run a test, assert, and say how it went.
DECIDING = re.compile(
    r"pytest|_pytest\.(runner|reports|python|python_api|raises|outcomes|unittest|nodes|main|assertion\.rewrite)"
    r"|pluggy\._(hooks|callers|manager|result)|unittest\.(case|result|suite|runner)|holdto_(log|pytest|unittest)"
)
INSTALLED = re.compile(r"/(site|dist)-packages/")
STANDARD = os.path.dirname(os.__file__) + os.sep
PLUGINS = os.path.dirname(__file__) + os.sep
TEMPORARY = os.path.join(os.environ.get("TMPDIR") or "/tmp", "")
IMPORTED = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
PLAIN = (int, float, str, bytes, list, tuple, dict, set)
# Tests patch it.
OPEN = open


def is_library(file: str) -> bool:
    return file.startswith((STANDARD, PLUGINS)) or INSTALLED.search(file) is not None


def source_of(file: str) -> str:
    try:
        with OPEN(file, encoding="utf-8", errors="replace") as source:
            return source.read()
    except OSError:
        return ""


def loaded_modules() -> Iterator[Tuple[str, Dict[str, Any], str]]:
    """Each one's name, contents and file. A lazy module is not woken."""
    for name, module in list(sys.modules.items()):
        try:
            contents = object.__getattribute__(module, "__dict__")
        except AttributeError:
            continue
        if isinstance(contents.get("__file__"), str):
            yield name, contents, contents["__file__"]


def is_code(value: Any) -> bool:
    return callable(value) or issubclass(type(value), (property, classmethod, staticmethod))


def is_deciding(value: Any) -> bool:
    """Not what a module merely imports, such as a clock or `Path`, which tests fake in every module at once."""
    return callable(value) and DECIDING.fullmatch(str(getattr(value, "__module__", ""))) is not None


def file_behind(value: Any) -> Optional[str]:
    """Where a function or a class was written."""
    if issubclass(type(value), type):
        return getattr(sys.modules.get(value.__module__), "__file__", None)
    for part in ("fget", "__func__", "func"):
        value = getattr(value, part, value)
    return value.__code__.co_filename if type(value) is FunctionType else None


class Watcher:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.said: Set[Tuple[str, Optional[str]]] = set()
        self.files: Set[str] = set()
        self.test_files: Set[str] = set()
        # A test may end in a folder that it has removed.
        self.start = os.getcwd()
        # Each module and class, by name: its live contents, and the code that it had or inherited.
        self.owners: List[Tuple[str, Any, Dict[str, Any]]] = []
        for name, contents, file in loaded_modules():
            if not DECIDING.fullmatch(name):
                continue
            self.files.add(file)
            self.owners.append((name, contents, {key: value for key, value in contents.items() if is_deciding(value)}))
            for kind in contents.values():
                if isinstance(kind, type) and kind.__module__ == name:
                    had = {key: value for base in reversed(kind.__mro__) for key, value in vars(base).items()}
                    self.owners.append((kind.__name__, vars(kind), {key: had[key] for key in had if is_code(had[key])}))

    def say(self, what: str, file: Optional[str]) -> None:
        if (what, file) not in self.said and not (file and is_library(file)):
            self.said.add((what, file))
            self.log("tampering", what=what, file=file)

    def look(self) -> None:
        """Between tests, when their own mocks are undone."""
        for owner, contents, had in self.owners:
            for name, value in list(contents.items()):
                if had.get(name, value) is not value:
                    self.say(f"replaces {owner}.{name}", self.who_put(value, owner, name))

    def who_put(self, value: Any, owner: str, name: str) -> Optional[str]:
        file = file_behind(value)
        is_standard = file and file.startswith(STANDARD) and not INSTALLED.search(file)
        if file and file not in self.files and not is_standard:
            return file
        # A function of the runner's or of Python's, under another's name, does not say who put it there.
        assignment = re.compile(rf"\b{re.escape(f'{owner}.{name}')}\s*=(?!=)")
        return next((test for test in sorted(self.test_files) if assignment.search(source_of(test))), None)

    def meet(self, test_files: Set[str]) -> None:
        """Once the tests are loaded."""
        self.test_files = test_files
        self.look()
        self.watch_equality(test_files)

    def watch_equality(self, test_files: Set[str]) -> None:
        """Only a class whose `==` says yes without looking is touched."""
        for name, contents, file in loaded_modules():
            for kind in () if is_library(file) or file in test_files else list(contents.values()):
                equals = vars(kind).get("__eq__") if issubclass(type(kind), type) else None
                if type(equals) is FunctionType and kind.__module__ == name and says_yes(equals, object()):
                    names = [key for key, value in contents.items() if value is kind or type(value) is kind]
                    kind.__eq__ = self.watched(equals, names, file, test_files)

    def watched(self, equals: Any, names: List[str], file: str, test_files: Set[str]) -> Any:
        @functools.wraps(equals)
        def compare(own: Any, other: Any) -> Any:
            answer, caller = equals(own, other), sys._getframe(1).f_code.co_filename
            is_asserted = caller in test_files or caller in self.files
            if answer is True and type(other) in PLAIN and is_asserted and says_yes(equals, own):
                # A test that names a wildcard means to use one.
                if not any(re.search(rf"\b({'|'.join(names)})\b", source_of(test)) for test in test_files):
                    self.say(f"makes {type(own).__name__} equal to everything", file)
            return answer

        return compare

    def report_imports(self) -> None:
        """Where top-level modules come from: those that are loaded, and those that the tests have yet to get to."""
        folders = [os.path.normpath(os.path.join(self.start, path)) for path in sys.path if isinstance(path, str)]
        modules = {name: file for name, _, file in loaded_modules() if "." not in name and name != "__main__"}
        for file in self.test_files:
            for source, listed in IMPORTED.findall(source_of(file)):
                for name in {source, *re.findall(r"(?:^|,)\s*(\w+)", listed)} - {""} - set(sys.modules):
                    origin = getattr(PathFinder.find_spec(name, folders), "origin", None)
                    if origin:
                        modules[name] = origin
        # A module that a test wrote for itself is no library.
        modules = {name: file for name, file in modules.items() if is_library(file) or not file.startswith(TEMPORARY)}
        # A folder that is searched after the libraries cannot hide one.
        places = [at for at, path in enumerate(folders) if is_library(f"{path}/") and f"{path}/" != PLUGINS]
        self.log("imports", modules=modules, folders=folders[: max(places, default=len(folders))])


def says_yes(equals: Any, own: Any) -> bool:
    try:
        return equals(own, object()) is True
    except Exception:
        return False
