"""What reaper needs to know to read a language's source and tests."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from git_reaper.languages.trees import SyntaxProblem, parse_with, plain_name, tree_errors, unquoted

if TYPE_CHECKING:
    from tree_sitter import Node

    from git_reaper.records.results import Result

EVERY_NAME = "*"  # a wildcard, a header, or a module that is loaded for its effects
_DEFINES_NOTHING = r"augmented|invocation|binary|for_|_expression"


class Import(NamedTuple):
    name: str
    origin: tuple[str, ...]  # the parts of the module's path, then the name that it has there


SAMPLE_REPORT = "REAPER_SAMPLE"  # a variable: the file in which a sample says what each step gave


class SampleTest(NamedTuple):
    name: str  # within its file
    code: str  # for the end of a test file


class Patterns(NamedTuple):
    """Regular expressions. Those of all languages are joined, and tried on every file."""

    # For paths, from the start of a name to the end
    test_file: str = ""
    reserved_file: str = ""  # a runner or compiler takes it for a test's, wherever it lies
    hook_file: str = ""  # a runner loads it unasked
    # For source text
    runner_hook: str = ""
    senses_runner: str = ""  # code that behaves differently under test
    suppression: str = ""
    type_escape: str = ""
    directive: str = ""  # in a comment that bears on what a test does
    exclusive_test: str = ""  # it switches off all the others
    wildcard: str = ""  # it brings in or offers names that are not spelled out
    # For tokens with one space between them
    skip: str = ""
    test_mark: str = ""
    setup_mark: str = ""
    # For whole names
    setup_name: str = ""


class Syntax:
    """A language overrides whatever differs from these defaults."""

    suffixes: Mapping[str, str] = {}  # each suffix with its language's name
    grammars: Mapping[str, str] = {}  # by suffix, where the grammar is not named as the language
    patterns = Patterns()

    # Node types, with spaces between them for each kind of symbol. A "closure" has no name.
    definitions: Mapping[str, str] = {}
    import_nodes: Collection[str] = ()

    folder_modules: Collection[str] = ()  # the stems of the files that stand for their folder
    imports_folders = False  # every file stands for its folder
    sees_neighbours = False  # a file has the names of the others in its folder without an import
    redefines = False  # a second definition of a name takes the place of the first
    wildcards_redefine = False  # and so does a name that a wildcard imports

    tests_by_package = False  # a runner names a test's package or class, not its file
    setup_files: Collection[str] = ()  # the names of those that act on the tests of their folder
    test_function = r"(?i:test)|(?:Example|Fuzz)(?![a-z])|\w+_test$"  # a match starts the name
    any_function_tests = False  # a function is a test by asserting something
    setup_method = ""  # the names of the methods by which a class changes how its tests run
    groups: Collection[str] = ()  # the node types whose body may hold tests
    declaration_lists: Collection[str] = ()  # the node types that only bracket declarations
    inline_test_mark = ""  # what precedes the test code inside a source file
    inline_test_symbol = ""  # found in the qualified names of that code
    example_mark = b">>> "  # a file without it has no examples
    closure_mark = "lambda"  # in the text of a variable, some of whose lines run only when called

    def __init__(self) -> None:
        self.kinds = {n: kind for kind, nodes in self.definitions.items() for n in nodes.split()}

    def parse(self, grammar: str, data: bytes) -> "Node":
        return parse_with(f"tree_sitter_{grammar}", data)

    def errors(self, grammar: str, data: bytes) -> list[SyntaxProblem]:
        return tree_errors(self.parse(grammar, data))

    def defined(self, node: "Node") -> tuple[str, str]:
        """Return the name and kind of a node in `definitions`. Without a name it is no symbol."""
        return plain_name(node.child_by_field_name("name")), self.kinds[node.type]

    def imported_modules(self, node: "Node") -> Iterable[str]:
        """Return the modules that a node in `import_nodes` names, as they are written."""
        field = node.child_by_field_name
        source = field("source") or field("path") or field("argument")
        return ["".join(unquoted(source).split())] if source else []

    def imported_names(self, path: str, node: "Node") -> Iterable[Import]:
        """Return the names that a statement brings into a file: none, if it is no import."""
        return ()

    def is_module(self, own: Sequence[str], imported: Sequence[str]) -> bool:
        """An import may leave out the folders above a package, or put a project's name first."""
        shared = min(len(own), len(imported))
        return shared > 0 and list(own[-shared:]) == list(imported[-shared:])

    def breaks_import(
        self,
        path: str,
        name: str,
        importer: str,
        imports: Iterable[str],
        files: Collection[str],
        read: Callable[[str], str],
    ) -> bool:
        """Say whether one of a file's imports fails for certain, now that `path` lacks `name`."""
        return False

    def lost_annotations(self, old: str, new: str) -> list[str]:
        """Return the functions that a type checker no longer looks into."""
        return []

    def label(self, marks: list["Node"], node: "Node") -> "Node | None":
        """Return the name of what a statement defines, or the title of its test or group."""
        field = node.child_by_field_name
        node = field("definition") or field("declaration") or field("declarator") or node
        for holder in (node, *node.named_children[:1]):
            name = holder.child_by_field_name("name") or holder.child_by_field_name("left")
            defines = not re.search(_DEFINES_NOTHING, holder.type)
            if name and name.type.endswith("identifier") and defines:
                return name
        return None

    def group_body(self, node: "Node") -> "Node | None":
        """Return the inside of a statement to which tests may be added."""
        node = node.child_by_field_name("definition") or node
        return node.child_by_field_name("body") if node.type in self.groups else None

    def examples(self, text: str) -> list[str]:
        """Return the examples that a runner takes for tests. Any text file may hold doctests."""
        return re.findall(r"""(?m)^[ \t]*>>> .*(?:\n[ \t]*(?!>>>|"{3}|'{3}|```)\S.*)*""", text)

    def sample_test(self, texts: Iterable[str]) -> SampleTest | None:
        """Return a failing test that runs those of the texts that are code in this language."""
        return None

    def shows_test_file(self, test: "Result") -> bool:
        """Say whether this result makes its file a test file, whatever the file is called."""
        return False

    def only_registers(self, name: str, old: str, new: str) -> bool:
        """Say whether this is the language's manifest, and has gained nothing but new tests."""
        return False
