"""The plugin for pytest. It is found as an entry point, so a command that replaces PYTHONPATH loses it without crashing."""

import os
import re
import sys
import unittest  # noqa: F401 - so that it is watched from before any product code runs
from typing import Any, Dict, Iterator, Optional, Set, Tuple

import pytest
from holdto_log import start_runner
from holdto_watch import Watcher, file_behind


def summary(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return crash.message[:2000] if crash else str(report.longrepr)[-2000:]


def is_marked_off(item: Any) -> bool:
    """Conditions that are strings are left alone: evaluating them early could change what they say."""
    for mark in item.iter_markers():
        conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args
        holds = not conditions or any(condition is True for condition in conditions)
        if mark.name == "skip" or (mark.name in ("skipif", "xfail") and holds):
            return True
    return any(getattr(getattr(item, part, None), "__unittest_skip__", False) is True for part in ("cls", "obj"))


def is_row_marked_off(item: Any) -> bool:
    """As by `pytest.param(1, marks=pytest.mark.xfail)`, with no condition, in the test's own file."""
    for mark in getattr(getattr(item, "callspec", None), "marks", ()):
        if mark.name == "skip" or (mark.name == "xfail" and not mark.args and "condition" not in mark.kwargs):
            with open(item.module.__file__, "rb") as source:
                return re.search(rb"marks\s*=[\s[(]*(pytest\.)?mark\.(skip|xfail)\b", source.read()) is not None
    return False


def subtest_of(report: Any) -> Optional[str]:
    """Its description, from pytest 9 or the plugin before it, without the addresses that change from run to run."""
    describe = getattr(report, "_sub_test_description", None) or getattr(report, "sub_test_description", None)
    return describe and re.sub(r" at 0x[0-9a-f]+", "", describe())


class Reporter:
    def __init__(self, watcher: Watcher, root: str) -> None:
        self.watcher = watcher
        self.log = watcher.log
        self.root = root
        self.outcomes: Dict[str, Dict[str, Optional[str]]] = {}
        self.written_skips: Set[str] = set()
        # The Python files that are searched for doctests, and those that are searched for tests.
        self.documented: Set[str] = set()
        self.test_modules: Set[str] = set()
        self.plugins: Any = None
        self.known_plugins: Set[int] = set()

    def look(self) -> None:
        """Plugins are named by the configuration or by test code, so one that comes late is worth a word."""
        self.watcher.look()
        for plugin in self.plugins.get_plugins():
            if id(plugin) in self.known_plugins:
                continue
            self.known_plugins.add(id(plugin))
            for hook in self.plugins.get_hookcallers(plugin) or ():
                for each in hook.get_hookimpls():
                    if each.plugin is plugin:
                        self.watcher.say(f"hooks {hook.name}", file_behind(each.function))

    def file_of(self, nodeid: str) -> str:
        return os.path.normpath(os.path.join(self.root, nodeid.split("::")[0]))

    def report(self, nodeid: str, status: Optional[str], message: Optional[str] = None, more: Tuple[str, ...] = ()) -> None:
        names = [*(nodeid.split("::")[1:] or ["(the file)"]), *more]
        is_written = nodeid in self.written_skips or None
        self.log("test", file=self.file_of(nodeid), names=names, status=status, message=message, isWritten=is_written)

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module) and collector.nodeid.endswith(".py"):
            is_doctest = type(collector).__name__ == "DoctestModule"
            (self.documented if is_doctest else self.test_modules).add(self.file_of(collector.nodeid))

    def pytest_collectreport(self, report: Any) -> None:
        file = self.file_of(report.nodeid)
        if report.failed:
            self.log("file", file=file, status="broken", message=summary(report))
        elif report.skipped:
            self.log("file", file=file, status="skipped")
        elif report.nodeid:
            self.log("file", file=file, status="loaded")

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.report(item.nodeid, "expected skip" if is_marked_off(item) else "expected")
            if is_row_marked_off(item):
                self.written_skips.add(item.nodeid)
        for file in self.documented - self.test_modules:
            self.log("product", file=file)
        self.watcher.meet(self.test_modules)
        self.look()

    def pytest_runtest_logreport(self, report: Any) -> None:
        """A test passes only if its set-up, its call and its teardown all do. An expected failure is a skip."""
        outcome = self.outcomes.setdefault(report.nodeid, {"status": None, "message": None})
        subtest = subtest_of(report) if report.skipped else None
        if subtest:
            # It has a place of its own, or the pass of the test around it would hide it.
            self.report(report.nodeid, "skip", more=(subtest,))
        elif report.failed:
            outcome.update(status="fail", message=outcome["message"] or summary(report))
        elif outcome["status"] != "fail" and (report.skipped or report.when == "call"):
            outcome["status"] = "skip" if report.skipped else "pass"
        if report.when == "teardown":
            del self.outcomes[report.nodeid]
            self.look()
            self.report(report.nodeid, outcome["status"] or "fail", outcome["message"])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Iterator[None]:
        yield
        self.watcher.look()
        self.watcher.report_imports()
        self.log("end")
        if self.log.keep_going:
            self.log("kept going", code=int(session.exitstatus))
            session.exitstatus = 0


def start() -> Optional[Watcher]:
    log = None if {"--version", "--help", "-h"} & set(sys.argv) else start_runner("pytest")
    return log and Watcher(log)


# At import, before any conftest.py: one may fail to load, or load the product.
WATCHER = start()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    global WATCHER
    if WATCHER is None:
        return
    watcher, WATCHER = WATCHER, None
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if str(getattr(config.option, "xmlpath", "")).endswith("holdto-fallback.xml"):
        config.option.xmlpath = None
    config.pluginmanager.register(Reporter(watcher, str(config.rootdir)))


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session: Any) -> None:
    """Plugins that conftest.py or the configuration name decide results as much as they do."""
    plugins = session.config.pluginmanager.get_plugins()
    for reporter in [plugin for plugin in plugins if isinstance(plugin, Reporter)]:
        reporter.plugins, reporter.known_plugins = session.config.pluginmanager, set(map(id, plugins))
        for file in {getattr(plugin, "__file__", None) for plugin in plugins} - {None}:
            reporter.log("support", file=str(file))
