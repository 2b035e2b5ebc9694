import pytest
from semantic_version import NpmSpec, Version

VERSIONS = ["4.1.6", "4.1.7-a", "4.1.7-b", "4.1.7-c", "4.1.7", "4.1.8-a"]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (">=4.1.7-a <4.1.7-c", ["4.1.7-a", "4.1.7-b"]),
        (">4.1.7-a <4.1.7-c || 4.1.6", ["4.1.6", "4.1.7-b"]),
    ],
)
def test_prereleases_match_below_a_prerelease_of_the_same_version(spec, expected):
    assert [text for text in VERSIONS if Version(text) in NpmSpec(spec)] == expected


def test_an_inclusive_bound_matches_itself_and_earlier_prereleases():
    assert Version("4.1.7-a") in NpmSpec(">=4.1.7-a <=4.1.7-b")
    assert Version("4.1.7-b") in NpmSpec(">=4.1.7-a <=4.1.7-b")
    assert Version("4.1.7-c") not in NpmSpec(">=4.1.7-a <=4.1.7-b")
