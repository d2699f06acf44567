import subprocess
import sys
import textwrap

from arena.compiling import kernel


def test_a_kernel_runs_even_if_it_has_nowhere_to_be_kept():
    assert kernel(eval("lambda x: x + 1"))(2) == 3  # it has no file to be cached beside


def test_a_kept_kernel_follows_an_edit_to_whatever_it_builds_in(tmp_path):
    files = {
        "__init__.py": "",
        "pictures.py": "SIZE = 1",
        "constants.py": "GAIN = 2",
        "routines.py": """
            from numba.extending import register_jitable
            from .constants import (
                GAIN,
            )
            def draw():
                from game import pictures
            @register_jitable
            def reward(x):
                return GAIN * x
        """,
        "kernels.py": """
            from arena.compiling import kernel
            from game import routines
            @kernel
            def step(x):
                return routines.reward(x)
        """,
    }
    (tmp_path / "game").mkdir()
    for name, text in files.items():
        (tmp_path / "game" / name).write_text(textwrap.dedent(text))

    def play(code=""):
        code += "from game.kernels import step; print(step(10), len(step.stats.cache_hits))"
        output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path)
        return tuple(map(int, output.split()))

    def edit(name, old, new):
        path = tmp_path / "game" / name
        path.write_text(path.read_text().replace(old, new))

    assert [play(), play("import game.pictures; ")] == [(20, 0), (20, 1)]
    edit("routines.py", "GAIN * x", "GAIN + x")
    assert play() == (12, 0)
    edit("constants.py", "2", "3")
    assert play() == (13, 0)


def test_a_terminal_is_told_once_why_it_waits(capsys, monkeypatch):
    def compile_one():
        kernel(eval("lambda x: x", {"__name__": "arena.toy"}))(1)
        return capsys.readouterr().err

    assert compile_one() == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "first time only" in compile_one()
    assert compile_one() == ""
