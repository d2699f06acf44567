import sys

import pytest

from arena.cli import main


@pytest.fixture
def arena(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and return its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["arena", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
