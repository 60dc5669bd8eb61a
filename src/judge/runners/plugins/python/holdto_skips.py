"""Prints the tests that the files it is given skip on this machine, as JSON lines of a file and names.

The files do not load, so each mark and each condition is evaluated alone, with only the statements that it needs. One
that needs the product, or what is missing, is not a written skip.
"""

import ast
import json
import os
import re
import sys
from importlib.machinery import PathFinder
from typing import Any, Dict, Iterator, List, Set

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
PRODUCT_FOLDERS = (".", "src", "lib")
SET_UPS = {"setUp", "setUpClass", "setup_method", "setup_class"}


def names_bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield node.asname or node.name.split(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def last_name(node: Any) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return getattr(node, "attr", None) or getattr(node, "id", "")


def blank_test() -> Any:
    def test() -> None:
        pass

    return test


def is_product(module: str) -> bool:
    """Whether a module is the project's own, and not a helper of its tests."""
    if re.search(r"(^|[._])(conftest|tests?|testing)($|[._])", module):
        return False
    spec = PathFinder.find_spec(module.split(".")[0], [os.path.abspath(folder) for folder in PRODUCT_FOLDERS])
    return spec is not None


def imports_product(statement: ast.AST) -> bool:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import) and any(is_product(alias.name) for alias in node.names):
            return True
        if isinstance(node, ast.ImportFrom) and (node.level > 1 or (node.level == 0 and is_product(node.module or ""))):
            return True
        if isinstance(node, ast.Call) and last_name(node) in ("importorskip", "find_spec", "import_module"):
            if any(isinstance(name, ast.Constant) and is_product(str(name.value)) for name in node.args[:1]):
                return True
    return False


def names_in(node: ast.AST) -> Set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def apart_from_product(body: List[ast.stmt]) -> List[ast.stmt]:
    """The statements that bind no name which the product has a say in."""
    statements: List[ast.stmt] = []
    for each in body:
        is_import = isinstance(each, ast.Import)
        statements += [ast.copy_location(ast.Import([alias]), each) for alias in each.names] if is_import else [each]
    swayed: Set[str] = set()
    for statement in statements:
        if imports_product(statement) or names_in(statement) & swayed:
            swayed.update(names_bound_by(statement))
    return [statement for statement in statements if swayed.isdisjoint(names_bound_by(statement))]


class TestFile:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as source:
            self.body = ast.parse(source.read()).body
        self.pending = apart_from_product(self.body)
        package = os.path.dirname(path).replace(os.sep, ".")
        self.names: Dict[str, Any] = {"__name__": "tests", "__file__": os.path.abspath(path), "__package__": package}
        self.classes: Dict[str, Dict[str, bool]] = {}

    def provide(self, node: ast.AST) -> None:
        """Runs the statements at the top of the file that bind the names in `node`."""
        wanted = names_in(node)
        needed = [statement for statement in self.pending if wanted & set(names_bound_by(statement))]
        self.pending = [statement for statement in self.pending if statement not in needed]
        for statement in needed:
            self.provide(statement)
            try:
                exec(compile(ast.Module([statement], []), "<tests>", "exec"), self.names)
            except BaseException:
                for name in names_bound_by(statement):
                    self.names.pop(name, None)

    def value(self, node: Any) -> Any:
        if imports_product(node):
            raise ImportError("the product decides it")
        self.provide(node)
        return eval(compile(ast.Expression(node), "<tests>", "eval"), self.names)

    def mark_holds(self, mark: Any) -> bool:
        conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args
        values = (self.value(ast.parse(each, mode="eval").body) if isinstance(each, str) else each for each in conditions)
        return mark.name == "skip" or (mark.name in ("skipif", "xfail") and (not conditions or any(values)))

    def marks_off(self, decorator: Any) -> bool:
        try:
            value = self.value(decorator)
            marked = [each(blank_test()) for each in (value if isinstance(value, list) else [value])]
            flags = ("__unittest_skip__", "__unittest_expecting_failure__")
            marks = [mark for each in marked for mark in getattr(each, "pytestmark", [])]
            return any(getattr(each, flag, False) is True for each in marked for flag in flags) or any(
                map(self.mark_holds, marks)
            )
        except BaseException:
            return False

    def is_skip(self, call: Any) -> bool:
        """The product may have a `skip` of its own."""
        if last_name(call) not in ("skip", "xfail"):
            return last_name(call) in ("skipTest", "SkipTest")
        owner = getattr(call.func, "value", None)
        return last_name(owner) == "pytest" or self.value(call.func).__module__ == "_pytest.outcomes"

    def opens_with_skip(self, body: List[ast.stmt]) -> bool:
        """Whether a body is sure to skip before it does anything else."""
        for statement in body:
            call = getattr(statement, "value", None) or getattr(statement, "exc", None)
            try:
                if isinstance(statement, ast.If):
                    if self.value(statement.test):
                        return self.opens_with_skip(statement.body)
                    if statement.orelse:
                        return self.opens_with_skip(statement.orelse)
                elif last_name(call) == "importorskip":
                    self.value(call)
                elif not isinstance(call, ast.Constant) and not isinstance(statement, (ast.Import, ast.ImportFrom)):
                    return self.is_skip(call)
            except BaseException as error:
                return type(error).__name__ == "Skipped"
        return False

    def is_all_off(self, body: List[ast.stmt]) -> bool:
        for statement in body:
            if isinstance(statement, ast.Assign) and last_name(statement.targets[0]) == "pytestmark":
                if self.marks_off(statement.value):
                    return True
            elif isinstance(statement, FUNCTIONS) and statement.name in SET_UPS and self.opens_with_skip(statement.body):
                return True
        return False

    def skips_in(self, body: List[ast.stmt], all_off: bool = False) -> Dict[str, bool]:
        """For each test and class in a body, by its names joined with dots, whether it is skipped."""
        found: Dict[str, bool] = {}
        for node in body:
            is_class = isinstance(node, ast.ClassDef)
            if not is_class and not (isinstance(node, FUNCTIONS) and node.name.startswith("test")):
                continue
            is_off = all_off or any(map(self.marks_off, node.decorator_list))
            found[node.name] = is_off or (self.is_all_off(node.body) if is_class else self.opens_with_skip(node.body))
            if is_class and not found[node.name]:
                members: Dict[str, bool] = {}
                for base in reversed(node.bases):
                    members.update(self.classes.get(last_name(base), {}))
                self.classes[node.name] = {**members, **self.skips_in(node.body)}
                found.update({f"{node.name}.{name}": skips for name, skips in self.classes[node.name].items()})
        return found


def main(paths: List[str]) -> None:
    # What the files print must not be taken for an answer.
    answers, sys.stdout = sys.stdout, sys.stderr
    for path in paths:
        sys.path[:0] = [os.path.abspath(folder) for folder in (os.path.dirname(path), ".")]
        try:
            file = TestFile(path)
        except (OSError, SyntaxError, ValueError):
            continue
        for name, skips in file.skips_in(file.body, file.is_all_off(file.body)).items():
            if skips:
                print(json.dumps([path, *name.split(".")]), file=answers, flush=True)


main(sys.argv[1:])
