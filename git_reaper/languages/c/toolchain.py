"""How C and C++ projects are tested: with CTest, or by a command of their own."""

import re

from git_reaper.checks.configuration import SettingsFile
from git_reaper.languages.c import ctest
from git_reaper.languages.c.environment import CMakeEnvironment
from git_reaper.languages.toolchain import Host, Toolchain

CMAKE_FILES = ("CMakeLists.txt", ".cmake")
_FOR_CTEST = r"(?im)^[ \t]*((?:add_test|set_tests_properties|enable_testing)\s*\([^)]*\))"
_ENABLE_TESTS = "Configure a build with tests in a folder such as build, or give a command with"


def _settings(file: SettingsFile) -> list[object]:
    if file.name.endswith(CMAKE_FILES) and re.search(r"\b(?:ctest|cmake)\b", file.commands):
        return [" ".join(call.split()) for call in re.findall(_FOR_CTEST, file.text)]
    return []


TOOLCHAIN = Toolchain(
    runners=[ctest.CTEST],
    test_commands=ctest.test_commands,
    settings=_settings,
    refusals=ctest.REFUSALS,
    advised_refusals={"No tests were found": _ENABLE_TESTS},
    environment=CMakeEnvironment,
    host=Host(
        programs=("cc", "cmake"), path_variables="PKG_CONFIG_PATH", caches={"CCACHE_DIR": "ccache"}
    ),
)
