from importlib.metadata import EntryPoint

import pytest

from arena import ArenaError
from arena.extensions import MissingExtension, Registry


@pytest.fixture
def registry(monkeypatch):
    installed = [
        ("root", "math:sqrt"),
        ("broken", "no_such_package:thing"),
        ("twice", "math:sin"),
        ("twice", "math:cos"),
    ]
    points = [EntryPoint(name, value, "group") for name, value in installed]
    monkeypatch.setattr("arena.extensions.entry_points", lambda group: points)
    return Registry("tool", "group")


def test_installed_and_registered_extensions_are_found_alike(registry):
    registry.register("size", abs)
    registry.register("size", len)
    assert list(registry) == ["root", "broken", "twice", "size"]
    assert (registry.require("root")(9), registry.require("size")("ab")) == (3, 2)


def test_a_missing_or_broken_extension_is_named(registry):
    with pytest.raises(MissingExtension, match=r"unknown tool 'rot'\. Did you mean 'root'"):
        registry.require("rot")
    with pytest.raises(MissingExtension, match=r"'broken' cannot be loaded.*no_such_package"):
        registry.require("broken")


def test_nothing_takes_an_installed_extensions_name_in_silence(registry):
    with pytest.raises(ArenaError, match="already installed"):
        registry.register("root", abs)
    with pytest.raises(ArenaError, match="both math:sin and math:cos"):
        registry.require("twice")
