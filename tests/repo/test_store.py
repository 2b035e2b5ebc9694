import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from git_reaper.app.opening import open_project
from git_reaper.errors import Refusal
from git_reaper.repo.diff import apply_hunks, file_diffs
from git_reaper.repo.store import Conflict, Entry, Store
from tests.repo.kinds import TEXT

PATHS = ["a", "a.b", "a/b", "a/b/c", "x b/y", "-n", "é\n 1 2/\udcff", 'q"\t']
LINES = [b"a\n", b"b\r\n", b"\xff\n", b"\r", b"\x0c\n", b"diff --git a b\n", b"\\ x\n", b"\0", b"z"]
CONTENT = st.lists(st.sampled_from(LINES), max_size=6).map(b"".join)
FILES = st.dictionaries(st.sampled_from(PATHS), CONTENT, max_size=4).map(
    lambda files: {p: c for p, c in files.items() if not any(o.startswith(f"{p}/") for o in files)}
)


@pytest.fixture
def store(repo):
    repo.commit({})
    return open_project(repo.path).store


def tree(store, files):
    return store.with_files(store.tree_of("HEAD"), files)


@settings(max_examples=30)
@given(old=FILES, new=FILES)
def test_any_tree_can_be_written_listed_and_reached_by_hunks(store, old, new):
    before = tree(store, old)
    after = store.with_files(before, dict.fromkeys(old) | new)
    assert after == tree(store, new)
    store.files(before)
    assert {path: store.read(after, path) for path in store.files(after)} == new
    assert store.files(after) == Store(store.repository).files(after)
    diffs = file_diffs(store, before, after)
    count = sum(len(diff.hunks) for diff in diffs)
    assert apply_hunks(store, before, after, set(range(1, count + 1))) == after
    for diff in diffs:
        if diff.change.status == "A" and not diff.binary:
            text = "".join(line[1:] for line in diff.hunks[0].lines)
            assert text.encode(errors="surrogateescape") == new[diff.change.path]


def test_one_of_two_hunks_in_a_renamed_file(store):
    text = TEXT.replace("\n", "\r\n").rstrip().encode()
    first, last = text.replace(b"line 1\r\n", b""), text + b"!"
    old, new = tree(store, {"a": text}), tree(store, {"b": first + b"!"})
    assert [apply_hunks(store, old, new, {n}) for n in (1, 2)] == [
        tree(store, {"b": content}) for content in (first, last)
    ]


def test_a_change_without_lines_is_one_hunk(store):
    old = tree(store, {"link": b"1\n", "mode": b"2\n", "name": TEXT.encode()})
    files = store.files(old)
    edits = {"binary": b"\0", "empty": b"", "name": None, "renamed": files["name"]}
    edits |= {
        "link": Entry("120000", files["link"].blob),
        "mode": Entry("100755", files["mode"].blob),
    }
    diffs = file_diffs(store, old, store.with_files(old, edits))
    assert [(d.change.status, d.binary, len(d.hunks)) for d in diffs] == [
        (status, number == 0, 1) for number, status in enumerate("AATMR")
    ]


def test_merge(store):
    def edited(*words):
        text = TEXT
        for old, new in words:
            text = text.replace(old, new)
        return tree(store, {"a": text.encode()})

    ours, theirs = ("line 5", "five"), ("line 9", "nine")
    assert store.merge(edited(), edited(ours), edited(theirs)) == edited(ours, theirs)
    with pytest.raises(Conflict) as raised:
        store.merge(edited(), edited(ours), edited(("line 5", "5")))
    assert raised.value.paths == ["a"]


@pytest.mark.parametrize("path", ["../a", "/a", ".git/config", "a//b", "a/.GIT"])
def test_paths_that_git_cannot_hold(store, path):
    with pytest.raises(Refusal):
        tree(store, {path: b""})


def test_log(repo, store):
    repo.git("config", "log.showSignature", "true")
    repo.commit({"\na": "", "b": ""}, "Two files\n\nWhy.")
    repo.commit({}, "None")
    found = [(commit.subject, commit.body, commit.files) for commit in store.log("HEAD", limit=2)]
    assert found == [("None", "", []), ("Two files", "Why.", ["\na", "b"])]
    assert [commit.files for commit in store.log("HEAD", ["b"])] == [["\na", "b"]]


def test_answers_about_a_branch_follow_it(repo, store):
    start = store.tree_of("HEAD")
    for name in "ab":
        repo.commit({name: "text\n"})
        assert store.tree_of("HEAD") == repo.git("rev-parse", "HEAD^{tree}")
        assert store.changes(start, "HEAD")[-1].path == name
        assert f"+++ b/{name}".encode() in store.diff(start, "HEAD")
        assert name in store.files(store.with_files("HEAD", {"c": b""}))


def test_a_diff_follows_new_attributes_once_answers_are_forgotten(repo, store):
    old, new = tree(store, {"a": b"1\n"}), tree(store, {"a": b"2\n"})
    assert b"+2" in store.diff(old, new)
    repo.write({".gitattributes": "a binary\n"})
    store.forget_answers()
    assert b"Binary files" in store.diff(old, new)
