"""How Go's source and tests are written."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from git_reaper.languages.source import quoted_module
from git_reaper.languages.syntax import EVERY_NAME, Import, Patterns, Syntax
from git_reaper.languages.trees import (
    text_of,
    type_name,
)

if TYPE_CHECKING:
    from tree_sitter import Node


class GoSyntax(Syntax):
    suffixes = {"go": "go"}
    patterns = Patterns(
        test_file=r"[^/]*_tests?\.go",
        reserved_file=r"testdata/.*|[^/]*_test\.go",
        runner_hook=r"\bfunc TestMain\(",
        senses_runner=r"testing\.Testing\(\)",
        suppression=r"//\s*(?:nolint|lint:ignore|go:build ignore)",
        directive=r"//go:|// \+build",
        skip=r"\b(?:t|suite) \. Skip\w*",
        setup_name="init|TestMain",
    )
    definitions = {
        "function": "function_declaration method_declaration",
        "type": "type_spec type_alias",
        "variable": "var_spec const_spec",
        "closure": "func_literal",
    }
    import_nodes = ("import_spec",)
    closure_mark = "func"
    imports_folders = True
    sees_neighbours = True
    tests_by_package = True
    declaration_lists = (
        *("const_declaration", "var_declaration", "type_declaration", "import_declaration"),
        *("var_spec_list", "import_spec_list"),
    )

    def defined(self, node: "Node") -> tuple[str, str]:
        name, kind = super().defined(node)
        receiver = node.child_by_field_name("receiver")
        return f"{type_name(receiver)}.{name}" if receiver else name, kind

    def imported_names(self, path: str, node: "Node") -> Iterator[Import]:
        if node.type == "import_spec":
            module = quoted_module(path, node.child_by_field_name("path"))
            name = text_of(node.child_by_field_name("name")) or module[-1]
            yield Import(EVERY_NAME if name in "._" else name, module)


SYNTAX = GoSyntax()
