"""The plugin for unittest. It watches the outermost suite as that runs, so it serves any runner built on unittest."""

import atexit
import os
import sys
from typing import Any, Callable, Dict, Iterator, List, Optional, Tuple

from holdto_log import Log, start_runner
from holdto_watch import Watcher

LOG: Optional[Log] = None
SCRIPT: Optional[str] = None
WATCHER: Optional[Watcher] = None


def runner_log() -> Optional[Log]:
    """None under another runner, such as pytest, which reports the tests itself."""
    global LOG
    LOG = LOG or start_runner("unittest")
    return LOG


def watcher_for(log: Log) -> Watcher:
    global WATCHER
    WATCHER = WATCHER or Watcher(log)
    return WATCHER


def start_script(path: str) -> None:
    global SCRIPT
    log, SCRIPT = runner_log(), os.path.abspath(path)
    if log:
        log("file", file=SCRIPT, status="started")


def tests_in(suite: Any) -> Iterator[Any]:
    for test in suite:
        if hasattr(test, "__iter__"):
            yield from tests_in(test)
        elif test is not None:
            yield test


def module_file(dotted: str) -> Optional[str]:
    """The file of the module that a name starts with. Nothing is imported, since that is what failed."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        for folder in sys.path:
            file = os.path.abspath(os.path.join(folder, *parts[:length]) + ".py")
            if os.path.isfile(file):
                return file
    return None


def place_of(test: Any) -> Tuple[str, List[str]]:
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        return os.path.abspath(doctest.filename or "doctests"), [doctest.name]
    kind = type(test)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or kind.__module__
    name, prefix = test.id(), f"{kind.__module__}.{kind.__qualname__}."
    return os.path.abspath(file), [kind.__qualname__, name[len(prefix) :]] if name.startswith(prefix) else [name]


def is_marked_off(test: Any) -> bool:
    method = getattr(test, getattr(test, "_testMethodName", ""), None)
    marks = ("__unittest_skip__", "__unittest_expecting_failure__")
    return any(getattr(holder, mark, False) is True for holder in (test, method) for mark in marks)


def is_stand_in(test: Any) -> bool:
    """The loader makes a test of its own for a module that failed, or was skipped, as it was imported."""
    return type(test).__module__ == "unittest.loader"


def summary(error: Any) -> str:
    try:
        return f"{error[0].__name__}: {error[1]}"[-2000:]
    except Exception:
        return "it raised an error that cannot be printed"


class Watch:
    """One run of a suite. Each method that is named as one of a result's is called before that."""

    def __init__(self, log: Log, suite: Any) -> None:
        self.log = log
        self.problem: Optional[str] = None
        self.outcomes: Dict[int, Tuple[str, Optional[str]]] = {}
        self.tests = [(test.id(), place_of(test)) for test in tests_in(suite) if not is_stand_in(test)]
        for file in {file for _, (file, _) in self.tests}:
            log("file", file=file, status="loaded")
        with_cases = {place_of(test)[0] for test in tests_in(suite) if not hasattr(test, "_dt_test")}
        self.files = with_cases
        self.watcher = watcher_for(log)
        self.watcher.meet(self.files)
        for test in tests_in(suite):
            if not is_stand_in(test):
                self.report(test, "expected skip" if is_marked_off(test) else "expected")
            if place_of(test)[0] not in with_cases and place_of(test)[0].endswith(".py"):
                log("product", file=place_of(test)[0])

    def listen_to(self, result: Any) -> None:
        def after(ours: Callable[..., None], theirs: Callable[..., Any]) -> Callable[..., Any]:
            def both(*args: Any, **named: Any) -> Any:
                ours(*args, *named.values())
                return theirs(*args, **named)

            return both

        result.failfast = False
        for name in dir(self):
            if name.startswith(("add", "stopTest")) and hasattr(result, name):
                setattr(result, name, after(getattr(self, name), getattr(result, name)))

    def report(self, test: Any, status: str, message: Optional[str] = None, more: Tuple[str, ...] = ()) -> None:
        file, names = place_of(test)
        self.log("test", file=file, names=[*names, *more], status=status, message=message)

    def note(self, test: Any, status: str, message: Optional[str] = None) -> None:
        if is_stand_in(test):
            name = getattr(test, "holdto_name", test._testMethodName)
            file = module_file(name)
            if file or status == "skip":
                self.files.add(file or "")
                state = "skipped" if status == "skip" else "broken"
                self.log("file", file=file or os.path.abspath(name), status=state, message=message)
            else:
                self.problem = self.problem or f"that {name} does not load: {message}"
        elif type(test).__name__ == "_ErrorHolder":
            self.note_fixture(test.id(), status, message)
        elif self.outcomes.get(id(test), ("",))[0] != "fail":
            self.outcomes[id(test)] = (status, message)

    def note_fixture(self, description: str, status: str, message: Optional[str]) -> None:
        """As in "setUpClass (module.Class)". The tests that it guards never start, and get its outcome."""
        fixture, _, owner = description.rstrip(")").partition(" (")
        guarded = [place for name, place in self.tests if fixture.startswith("setUp") and name.startswith(f"{owner}.")]
        for file, names in guarded:
            self.log("test", file=file, names=names, status=status, message=message)
        if not guarded and status == "fail":
            self.problem = self.problem or f"an error in {description}: {message}"

    def addSuccess(self, test: Any) -> None:
        self.note(test, "pass")

    def addError(self, test: Any, error: Any) -> None:
        self.note(test, "fail", summary(error))

    addFailure = addError

    def addSubTest(self, test: Any, _subtest: Any, error: Any) -> None:
        if error is not None:
            self.addError(test, error)

    def addSkip(self, test: Any, _reason: str) -> None:
        """A skipped subtest has a place of its own, so that excusing it does not excuse the others."""
        if type(test).__name__ == "_SubTest":
            self.report(test.test_case, "skip", more=(test._subDescription(),))
            self.note(test.test_case, "pass")
        else:
            self.note(test, "skip")

    def addExpectedFailure(self, test: Any, _error: Any) -> None:
        self.note(test, "skip")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.note(test, "fail", "it is marked as an expected failure, and passed")

    def stopTest(self, test: Any) -> None:
        if not is_stand_in(test):
            self.report(test, *self.outcomes.pop(id(test), ("fail", "it was cut short")))


def keep_going(log: Log, result: Any) -> None:
    real_exit, process = sys.exit, os.getpid()

    def exit_cleanly(code: Any = None) -> None:
        atexit.unregister(leave_cleanly)
        log("kept going", code=int(code) if isinstance(code, int) else int(code is not None))
        real_exit(0)

    def leave_cleanly() -> None:
        """For `raise SystemExit`, whose status nothing can see or change. An uncaught error keeps its own."""
        atexit.unregister(leave_cleanly)
        if os.getpid() != process or hasattr(sys, "last_value") or result.wasSuccessful():
            return
        atexit._run_exitfuncs()
        log("kept going", code=1)
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)

    sys.exit = exit_cleanly  # type: ignore[assignment]
    atexit.register(leave_cleanly)


def watch_suites(suite_class: Any) -> None:
    call = suite_class.__call__
    running: List[Watch] = []

    def watched(suite: Any, result: Any, *args: Any, **named: Any) -> Any:
        log = None if running else runner_log()
        if log is None:
            return call(suite, result, *args, **named)
        running.append(Watch(log, suite))
        running[0].listen_to(result)
        answer = call(suite, result, *args, **named)
        if SCRIPT:
            log("file", file=SCRIPT, status="done")
        running[0].watcher.look()
        running[0].watcher.report_imports()
        log("end", problem=running.pop().problem)
        if log.keep_going:
            log.keep_going = False
            keep_going(log, result)
        return answer

    suite_class.__call__ = watched


def watch_loading(loader: Any) -> None:
    from_name, from_module = loader.TestLoader.loadTestsFromName, loader.TestLoader.loadTestsFromModule

    def load_name(self: Any, name: str, module: Any = None) -> Any:
        """Only an ImportError becomes a failing test by itself. Any other would end the run before it began."""
        if module is not None or LOG is None:
            return from_name(self, name, module)
        try:
            suite = from_name(self, name, module)
        except (Exception, SystemExit):
            suite, _ = loader._make_failed_import_test(name, self.suiteClass)
        for test in filter(is_stand_in, tests_in(suite)):
            test.holdto_name = name
        return suite

    def load_module(self: Any, module: Any, *args: Any, **named: Any) -> Any:
        """A helper that is named as a test file has no tests to show, once it loads."""
        suite = from_module(self, module, *args, **named)
        file = getattr(module, "__file__", None) or ""
        if file.endswith(".py") and not hasattr(module, "__path__") and suite is not None and not list(tests_in(suite)):
            with open(file, "rb") as source:
                is_helper = b"def test" not in source.read()
            if LOG and is_helper:
                LOG("file", file=os.path.abspath(file), status="done", script=True)
                LOG("product", file=os.path.abspath(file))
        return suite

    loader.TestLoader.loadTestsFromName, loader.TestLoader.loadTestsFromModule = load_name, load_module


def join(unittest: Any) -> None:
    watch_suites(unittest.BaseTestSuite)
    watch_loading(unittest.loader)
    parse = unittest.TestProgram.parseArgs

    def start_and_parse(program: Any, argv: List[str]) -> None:
        """Tests are imported from here on."""
        log = None if {"-h", "--help"} & set(argv) else runner_log()
        if log:
            watcher_for(log)
        parse(program, argv)

    unittest.TestProgram.parseArgs = start_and_parse
    if LOG:
        watcher_for(LOG)
