"""Every instance of an outside environment is closed, once."""

import subprocess
import sys

import numpy as np
import pygame
import pytest

from arena import evaluate, load_scenario, make_env, run_tournament

LOGGED = """
from pathlib import Path

import pygame

from tests.envs.toys import Race


class Logged(Race):
    def __init__(self, stuck=False, render_mode=None):
        super().__init__(render_mode=render_mode)
        self.stuck, self.log = stuck, Path(__file__).with_name("log")
        self.note("+")

    def note(self, sign):
        with self.log.open("a") as log:
            log.write(sign)

    def close(self):
        self.note("-")
        print("goodbye")
        pygame.display.quit()
        pygame.quit()
        if self.stuck:
            raise OSError("the gate is stuck")
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "logged.py").write_text(LOGGED)
    (tmp_path / "game.yaml").write_text("family: pettingzoo\nenv: logged.py:Logged\n")
    return tmp_path / "game.yaml"


def still_open(file):
    log = file.with_name("log").read_text()
    return log.count("+") - log.count("-")


def test_closing_the_parallel_env_closes_its_instance_and_it_can_start_again(file, capsys):
    env = make_env(file, trust_code=True)
    for _ in range(2):
        env.reset(seed=0)
        assert still_open(file) == 1
        env.close()
        env.close()
        assert still_open(file) == 0
    assert capsys.readouterr().out == ""


def test_an_evaluation_and_a_tournament_leave_none_open(file):
    evaluate(file, "random", episodes=5, trust_code=True)
    assert still_open(file) == 0
    run_tournament(file, ["a=random", "b=random"], seeds=2, workers=1, trust_code=True)
    assert still_open(file) == 0


def test_what_is_still_held_is_closed_at_exit(file, pytestconfig):
    code = "import arena, sys; env = arena.make_env(sys.argv[1], trust_code=True)"
    subprocess.run([sys.executable, "-c", code, file], cwd=pytestconfig.rootpath, check=True)
    assert still_open(file) == 0


def test_closing_spares_the_window(file):
    pygame.display.init()
    make_env(file, trust_code=True).close()
    assert pygame.display.get_init()
    pygame.display.quit()
    assert not pygame.display.get_init()


def test_a_failure_to_close_warns_and_the_rest_are_closed(file):
    file.write_text(file.read_text() + "kwargs: {stuck: true}\n")
    with pytest.warns(UserWarning, match="'logged.py:Logged' failed to close: OSError: the gate"):
        env = load_scenario(file, trust_code=True).make_env()
        env.reset(np.arange(3))
        env.close()
    assert still_open(file) == 0
