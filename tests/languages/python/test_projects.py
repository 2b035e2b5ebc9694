"""Python projects as their contributors set them up: with compiled modules, tox, a test script."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from base64 import urlsafe_b64encode
from hashlib import sha256

import pytest

from git_reaper.errors import UsageError
from tests.checks.opened import need, project_of, statuses

SOURCE = """\
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "answer", 42);
    return made;
}
"""
SETUP = """\
from setuptools import Extension, setup
setup(name="shop", packages=[], ext_modules=[Extension("{}", ["shop/fast.c"], optional=True)])
"""
TEST = """\
import unittest
class Test(unittest.TestCase):
    def test_it(self):
        {}
"""
NAME = "test_shop.py::Test::test_it"
BUILT = f"fast{sysconfig.get_config_var('EXT_SUFFIX')}"
UNITTEST = ["python -m unittest"]
WRONG = {"shop/fast.c": ("42", "41")}


def make_venv(prefix):
    venv.create(prefix, symlinks=True)
    return next(prefix.glob("lib/*/site-packages"))


def compiled(repo, module="shop.fast", manifest=None):
    """Return the site folder of an environment with no setuptools, after a build in place."""
    need("cc")
    check = f"import {module}; assert {module}.answer == 42"
    files = {"shop/__init__.py": "", "shop/fast.c": SOURCE, "test_shop.py": TEST.format(check)}
    manifest = manifest or {"setup.py": SETUP.format(module)}
    repo.commit({".gitignore": ".venv/\n*.so\n", **files, **manifest})
    command = ["cc", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "fast.c"]
    if sys.platform == "darwin":
        command += ["-undefined", "dynamic_lookup"]
    subprocess.run([*command, "-o", BUILT], cwd=repo.path / "shop", check=True)
    return make_venv(repo.path / ".venv")


def results_with(opened, files):
    return opened.check_runner.run(opened.tree(files)).results


def test_each_tree_is_judged_by_its_own_build(repo):
    compiled(repo)
    before = (repo.path / "shop" / BUILT).read_bytes()
    with project_of(repo, test=UNITTEST, include=[f"shop/{BUILT}"]) as opened:
        assert statuses(opened.results()) == {NAME: "passed"}
        assert statuses(results_with(opened, WRONG)) == {NAME: "failed"}
        assert statuses(results_with(opened, {"notes.txt": ""})) == {NAME: "passed"}
    assert (repo.path / "shop" / BUILT).read_bytes() == before


def test_a_build_that_git_does_not_ignore_judges_no_change_to_its_source(repo):
    compiled(repo)
    repo.commit({".gitignore": ".venv/\n"})
    with project_of(repo, test=UNITTEST) as opened:
        assert statuses(opened.results()) == {NAME: "passed"}
        (result,) = results_with(opened, WRONG).values()
        assert result.failed and "git does not ignore it" in result.message


def test_an_optional_module_that_does_not_compile_fails_the_check(repo):
    compiled(repo)
    repo.commit({"shop/fast.c": SOURCE.replace("42", "unknown")})
    with project_of(repo, test=UNITTEST) as opened:
        (result,) = opened.results().values()
    assert result.failed and result.kind == "load" and "unknown" in result.detail
    assert result.frames[-1].path == "shop/fast.c"


def test_an_installed_build_gives_way_to_the_tree_s(repo):
    site = compiled(repo, "fast")
    shutil.move(repo.path / "shop" / BUILT, site)
    record = site / "shop-1.dist-info"
    record.mkdir()
    (record / "RECORD").write_text(f"{BUILT},,\n")
    (record / "direct_url.json").write_text(f'{{"url": "{repo.path.as_uri()}"}}')
    with project_of(repo, test=["python -P -m unittest discover"]) as opened:
        assert statuses(opened.results()) == {NAME: "passed"}
        assert statuses(results_with(opened, WRONG)) == {NAME: "failed"}


def test_a_build_that_cannot_be_repeated_serves_only_its_own_sources(repo):
    compiled(repo, manifest={"pyproject.toml": "", "meson.build": ""})
    with project_of(repo, test=UNITTEST) as opened:
        assert statuses(opened.results()) == {NAME: "passed"}
        (result,) = results_with(opened, WRONG).values()
        assert result.failed and "Cannot rebuild shop/fast" in result.message
    os.utime(repo.path / "shop" / BUILT, (0, 0))
    with project_of(repo, test=UNITTEST) as opened, pytest.raises(UsageError, match="Build it"):
        opened.results()


def test_tox_s_environment_and_the_generated_version_file_are_lent(repo, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    manifest = '[tool.setuptools_scm]\nversion_file = "shop/_version.py"\nwrite_to = "secret.py"'
    test = TEST.format(
        "import dependency, shop._version, os; assert not os.path.exists('secret.py')"
    )
    files = {"pyproject.toml": manifest, "shop/__init__.py": "", "test_shop.py": test}
    repo.commit({".gitignore": ".tox/\n_version.py\nsecret.py\n", **files})
    repo.write({"shop/_version.py": "", "secret.py": ""})
    (make_venv(repo.path / ".tox/py311") / "dependency.py").touch()
    make_venv(repo.path / ".tox/lint")
    for test in [], [".tox/py311/bin/python -m unittest"]:
        with project_of(repo, test=test) as opened:
            assert statuses(opened.results()) == {NAME: "passed"}


def test_hatch_s_test_environment_is_lent(repo, monkeypatch, tmp_path):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("HATCH_DATA_DIR", str(tmp_path / "hatch"))
    repo.commit({"pyproject.toml": "", "test_shop.py": TEST.format("import dependency")})
    code = urlsafe_b64encode(sha256(bytes(repo.path.resolve())).digest())[:8].decode()
    made = tmp_path / "hatch/env/virtual/shop" / code
    (make_venv(made / "hatch-test.py3.11") / "dependency.py").touch()
    make_venv(made / "shop")
    with project_of(repo) as opened:
        assert statuses(opened.results()) == {NAME: "passed"}


@pytest.mark.parametrize(
    ("said", "refused"),
    [
        ("  py: FAIL code 1 (2.31 seconds)", True),
        ("  py39: SKIP (0.02 seconds)", True),
        ("  hint: Packages were unavailable because the network was disabled.", True),
        ("  py39: SKIP (0.02 seconds)\n  py: FAIL code 1 (3.0=setup[2.0]+cmd[1.0] seconds)", False),
    ],
)
def test_tox_that_never_reaches_the_tests_is_a_set_up_error(repo, said, refused):
    repo.commit({"said.txt": f"py: install_deps\n{said}\n  evaluation failed :(\n"})
    with project_of(repo, test=["cat said.txt; false"]) as opened:
        if refused:
            with pytest.raises(UsageError, match=said.split()[1]):
                opened.results()
        else:
            assert list(statuses(opened.results()).values()) == ["failed"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"runtests.py": ""}, "python runtests.py"),
        (
            {"tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = tests.settings\n"},
            "python -m django test --noinput --settings=tests.settings",
        ),
    ],
)
def test_a_django_app_is_tested_with_its_settings(repo, files, command):
    repo.commit({".gitignore": ".venv/\n", "tests/test_shop.py": TEST.format("pass"), **files})
    make_venv(repo.path / ".venv")
    with project_of(repo) as opened:
        assert [check.command for check in opened.check_runner.checks] == [command]


def test_tests_choose_for_themselves_whether_there_is_colour(repo, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    repo.commit({"test_shop.py": TEST.format("import os; assert 'NO_COLOR' not in os.environ")})
    with project_of(repo, test=UNITTEST) as opened:
        assert statuses(opened.results()) == {NAME: "passed"}


def test_small_edits_are_tried_behind_a_test_script(repo):
    script = "import unittest\nunittest.main('test_shop')\n"
    test = TEST.format("from shop import total; self.assertEqual(total(5, 7), 12)")
    code = "def total(one, other):\n    return one - other\n"
    repo.commit({"runtests.py": script, "shop.py": code, "test_shop.py": test})
    done = repo.reaper("fix", "--model", "none")
    assert "python runtests.py" in done.stdout and "fail -> pass" in done.stdout, done.stdout
