import pytest
from semantic_version import SimpleSpec, Version


@pytest.mark.parametrize("spec", ["==3.7.*", "3.7.*", "==3.7"])
def test_an_open_patch_number_matches_its_whole_minor_series(spec):
    versions = ["3.6.9", "3.7.0", "3.7.1", "3.7.250", "3.8.0", "4.7.1"]
    matching = [text for text in versions if Version(text) in SimpleSpec(spec)]
    assert matching == ["3.7.0", "3.7.1", "3.7.250"]


def test_the_newest_of_the_series_is_selected():
    versions = map(Version, ["2.0.0", "2.0.11", "2.1.0"])
    assert SimpleSpec("==2.0.*").select(versions) == Version("2.0.11")
