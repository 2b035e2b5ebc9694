"""How Python's source and tests are written."""

import posixpath
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from git_reaper.languages.syntax import EVERY_NAME, Import, Patterns, SampleTest, Syntax
from git_reaper.languages.trees import (
    SyntaxProblem,
    descendants,
    plain_name,
    text_of,
    tree_errors,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from git_reaper.records.results import Result


class PythonSyntax(Syntax):
    suffixes = dict.fromkeys(("py", "pyi", "pyw"), "python")
    patterns = Patterns(
        test_file=r"(?:test_[^/]*|tests?|conftest|[^/]*_tests?)\.py|[^/]*\.ambr",
        reserved_file=r"conftest\.py|[^/]*\.ambr",
        hook_file=r"(?:site|user)customize\.py|[^/]*\.(?:pth|(?:dist|egg)-info/entry_points\.txt)"
        r"|^(?:src/)?(?:_?pytest|unittest|pluggy|mypy|ruff|pyright|reaper_probe)(?:/__\w+)?\.py",
        runner_hook=r"\bdef (?:pytest_\w+|load_tests)\(|\bcollect_ignore|\bpytest_plugins\b"
        r"|autouse *= *True|\b_pytest\b|\breaper_probe\b|\bREAPER_PROBE\b",
        senses_runner=r"""PYTEST_\w+|["'](?:pytest|unittest)["'] +(?:not +)?in +sys\."""
        r"|\b(?:pytest\.(?:skip|xfail|exit)|SkipTest)\b|\bTestCase\.\w+ *=(?!=)",
        suppression=r"#\s*(?:type:\s*ignore|(?:ruff:\s*|flake8:\s*)?noqa|(?:pyright|mypy):\s*[\w-]+"
        r"|pylint:\s*disable|pragma:\s*no cover)|@(?:typing\.)?no_type_check",
        type_escape=r"(?:[:<]|->) *(?:typing\.|t\.)?[aA]ny\b(?![(\w ]*\()"
        r"|(?<![\w.])(?:typing\.|t\.)?cast\(",
        wildcard=r"import \*|def __getattr__|globals\(\)|sys\.modules",
        skip=r"\b(?:mark|pytest|unittest|self) \. (?:(?i:skip)\w*|xfail|importorskip"
        r"|expectedFailure)\b|@ (?:skip\w*|expectedFailure)\b|\bSkipTest\b",
        setup_mark=r"\bautouse\b",
        setup_name=r"pytest_\w+|pytestmark|collect_ignore\w*|load_tests|__\w+__",
    )
    definitions = {
        "function": "function_definition",
        "class": "class_definition",
        "variable": "assignment",
        "closure": "lambda",
    }
    import_nodes = ("import_statement", "import_from_statement")
    folder_modules = ("__init__",)
    redefines = True
    wildcards_redefine = True
    setup_files = ("conftest.py",)
    setup_method = r"run|fail\w*|assert\w*|skipTest"
    groups = ("class_definition",)

    def errors(self, grammar: str, data: bytes) -> list[SyntaxProblem]:
        """The compiler sees indentation, which tree-sitter lets through, but stops at one error."""
        if not _compiler_error(data):
            return []
        root = self.parse(grammar, data)
        first = _compiler_error(_without_new_syntax(root))
        return [first, *tree_errors(root)[1:]] if first else []

    def defined(self, node: "Node") -> tuple[str, str]:
        if target := node.child_by_field_name("left"):
            is_name = target.type not in ("subscript", "attribute")
            return plain_name(target) if is_name else "", "variable"
        return super().defined(node)

    def imported_modules(self, node: "Node") -> Iterable[str]:
        names = [_unaliased(each) for each in node.children_by_field_name("name")]
        if node.type == "import_statement":
            return names
        module = text_of(node.child_by_field_name("module_name"))
        return [module, *(f"{module.removesuffix('.')}.{name}" for name in names)]

    def imported_names(self, path: str, node: "Node") -> Iterator[Import]:
        if node.type not in self.import_nodes:
            return
        written = text_of(node.child_by_field_name("module_name"))
        dots = len(written) - len(written.lstrip("."))
        module = (*path.split("/")[:-dots], *filter(None, written.split(".")))
        if any(child.type == "wildcard_import" for child in node.children):
            yield Import(EVERY_NAME, module)
        for each in node.children_by_field_name("name"):
            parts, alias = _unaliased(each).split("."), text_of(each.child_by_field_name("alias"))
            yield Import(alias or parts[0], (*module, *(parts if alias else parts[:1])))

    def breaks_import(
        self,
        path: str,
        name: str,
        importer: str,
        imports: Iterable[str],
        files: Collection[str],
        read: Callable[[str], str],
    ) -> bool:
        def holds(file: str, module: str) -> bool:
            stem = file.removesuffix(".py").removesuffix("/__init__")
            bare = module.lstrip(".")
            tail = bare.replace(".", "/")
            if dots := len(module) - len(bare):
                return stem == posixpath.normpath(posixpath.join(importer, *[".."] * dots, tail))
            outside = f"{stem.removesuffix(tail)}__init__.py" not in files
            return f"/{stem}".endswith(f"/{tail}") and outside

        def offers(file: str, module: str) -> bool:
            mention = rf"\b{name}\b|{self.patterns.wildcard}"
            return holds(file, module) and re.search(mention, read(file)) is not None

        for imported in imports if path.endswith(".py") else ():
            module = re.sub(r"(?<=\w)\.$", "", imported.removesuffix(name))
            if imported.endswith(f".{name}") and holds(path, module):
                modules = (file for file in files if file.endswith(".py"))
                if not any(offers(file, module) or holds(file, imported) for file in modules):
                    return True
        return False

    def lost_annotations(self, old: str, new: str) -> list[str]:
        annotated = r"def (\w+)\((?:[^()]|\([^()]*\))*\)\s*->"
        lost = set(re.findall(annotated, old)) - set(re.findall(annotated, new))
        return sorted(lost.intersection(re.findall(r"def (\w+)\(", new)))

    def sample_test(self, texts: Iterable[str]) -> SampleTest | None:
        from git_reaper.languages.python.samples import sample_test  # doctest loads slowly

        return sample_test(texts)

    def shows_test_file(self, test: "Result") -> bool:
        """Tell a test from a doctest, and from a linter's plugin that tests every file."""
        file, name = PurePosixPath(test.path), test.id.partition("::")[2].partition("[")[0]
        doctest = "." in name or name in (file.stem, file.parent.name)
        return file.suffix == ".py" and test.line > 0 and not doctest


SYNTAX = PythonSyntax()


def _unaliased(name: "Node") -> str:
    return text_of(name.child_by_field_name("name") or name)


def _compiler_error(source: bytes | str) -> SyntaxProblem | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return SyntaxProblem(error.lineno or 1, error.msg)
    except ValueError as error:
        return SyntaxProblem(1, str(error))
    except (RecursionError, MemoryError):
        pass
    return None


def _without_new_syntax(root: "Node") -> str:
    """The project's Python may be newer than ours. Lines keep their numbers."""
    source, offset = bytearray(root.text or b""), root.start_byte
    end = root.end_byte
    changes = [
        (node, older) for node in descendants(root) if (older := _older_form(node)) is not None
    ]
    for node, older in sorted(changes, key=lambda change: -change[0].end_byte):
        if node.end_byte <= end:
            source[node.start_byte - offset : node.end_byte - offset] = older.encode()
            end = node.start_byte
    row, column = root.start_point
    return "\n" * row + " " * column + source.decode()


def _older_form(node: "Node") -> str | None:
    if node.has_error or not (parent := node.parent):
        return None
    if node.type == "string" and re.match(r"(?i)r?[ft]", text_of(node)):
        return '"""' + "\n" * text_of(node).count("\n") + '"""'
    if node.type == "type_alias_statement" and text_of(node).startswith("type "):
        return "(0" + "\n" * text_of(node).count("\n") + ")"
    if node.type == "type_parameter" and parent.type.endswith("_definition"):
        return " \\\n" * text_of(node).count("\n")
    if node.type == "," and parent.type == "except_clause":
        return " or "
    return None
