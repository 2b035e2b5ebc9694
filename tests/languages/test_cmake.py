"""CMake projects whose tests depend on how the user has configured them."""

import subprocess

import pytest

from git_reaper.errors import UsageError
from tests.checks.opened import need, places, project_of, statuses

START = "cmake_minimum_required(VERSION 3.16)\nproject(shop {})\nenable_testing()\n"
OPTIONAL = """\
option(SHOP_TESTS "Build the tests" OFF)
if(SHOP_TESTS)
  include(FetchContent)
  FetchContent_Declare(checker URL file:///nowhere/checker.zip)
  FetchContent_MakeAvailable(checker)
  add_test(NAME a.b COMMAND sh ${checker_SOURCE_DIR}/check.sh)
  add_test(NAME a-b COMMAND sh -c "echo no error; echo got 3; exit 1")
endif()
"""


@pytest.mark.parametrize(
    ("rest", "cause"),
    [(OPTIONAL, "No tests were found"), ("find_package(Absent REQUIRED)", "Could not find a pack")],
)
def test_no_tests_or_a_missing_library_is_a_set_up_error(repo, rest, cause):
    need("cmake")
    repo.commit({"CMakeLists.txt": START.format("NONE") + rest})
    with project_of(repo) as opened, pytest.raises(UsageError, match=cause):
        opened.results()


def test_the_switches_and_downloads_of_the_users_build_are_used(repo):
    need("cmake")
    repo.commit({"CMakeLists.txt": START.format("NONE") + OPTIONAL, ".gitignore": "out\n"})
    (download := repo.path / "out/debug/_deps/checker-src").mkdir(parents=True)
    (download / "check.sh").write_text("exit 0\n")
    options = ["-DSHOP_TESTS=ON", f"-DFETCHCONTENT_SOURCE_DIR_CHECKER={download}"]
    subprocess.run(["cmake", "-S", ".", "-B", "out/debug", *options], cwd=repo.path, check=True)
    with project_of(repo) as opened:
        assert statuses(opened.results()) == {"a.b": "passed", "a-b": "failed"}
        assert opened.results()["a-b"].message.endswith("ends:\nno error\ngot 3")
        opened.check_runner.run(opened.tree({"README": ""}), ["a.b"])
        assert [(run.passed, run.failed) for run in opened.runs()] == [(1, 1), (1, 0)]


def test_a_compiler_error_is_told_from_the_noise_of_configuring(repo):
    need("cmake", "cc")
    rest = 'message(STATUS "Performing Test HAVE_X - Failed")\nadd_executable(check check.c)\n'
    source = "int main(void) {\n  return absent;\n}\n"
    repo.commit({"CMakeLists.txt": START.format("C") + rest, "check.c": source})
    with project_of(repo) as opened:
        (failure,) = opened.results().values()
    assert "absent" in failure.message
    assert places(failure) == [("check.c", 2)]
