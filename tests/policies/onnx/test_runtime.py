"""Graphs that never finish."""

import _thread
import threading

import numpy as np
import pytest
from onnx import parser

import arena
from arena.policies.onnx import runtime
from tests import graphs
from tests.policies.rows import act, noise, rows

HEADER = '<ir_version: 10, opset_import: ["" : 18, "own" : 1]>'
GRAPH = "g (float[B,18] obs) => (float[B,5] logits)"
SCORES = """
    start = Constant <value_ints = [0]> ()
    end = Constant <value_ints = [5]> ()
    axis = Constant <value_ints = [1]> ()
    scores = Slice(obs, start, end, axis)
"""


def looping(path, times, step="Neg"):
    text = f"""{HEADER} {GRAPH} {{ {SCORES}
        times = Constant <value_int = {times}> ()
        logits = Loop (times, "", scores) <body = b (int64 i, bool on, float[B,5] x) => (bool again, float[B,5] y) {{
            again = Identity(on)
            y = {step}(x)
        }}>
    }}"""  # noqa: E501
    return graphs.save(path / "endless.onnx", parser.parse_model(text))


def test_a_loop_that_ends_is_played(tmp_path):
    policy, obs = arena.load_policy(looping(tmp_path, 3), "spread"), noise(4, 18)
    np.testing.assert_array_equal(act(policy, rows(obs))["logits"], -obs[:, :5])


@pytest.mark.parametrize("step", ["Neg", "Identity"])
@pytest.mark.parametrize(
    "run",
    [
        lambda path: arena.run_tournament("spread", [path, "random"], seeds=8, workers=1),
        lambda path: act(arena.load_policy(path), rows(noise(2, 18))),
        lambda path: arena.import_onnx(path, path.with_stem("out"), "spread", greedy=True),
    ],
    ids=["tournament", "own loop", "import"],
)
def test_a_loop_that_does_not_end_is_named_and_stopped(tmp_path, monkeypatch, run, step):
    monkeypatch.setattr(runtime, "LOOP_SECONDS", 0.1)
    before = set(threading.enumerate())
    with pytest.raises(arena.ArenaError, match=r"endless.* a loop in its graph"):
        run(looping(tmp_path, 2**62, step))
    assert set(threading.enumerate()) <= before


def test_ctrl_c_stops_it_at_once(tmp_path):
    policy, before = arena.load_policy(looping(tmp_path, 2**62)), set(threading.enumerate())
    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        act(policy, rows(noise(2, 18)))
    timer.join()
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("last", ["own.f0(x)", "Neg(x)"], ids=["recursion", "doubling"])
def test_functions_that_expand_without_end_are_refused(tmp_path, last):
    head = '<domain: "own", opset_import: ["" : 18, "own" : 1]>'
    functions = [
        f"{head} f{k} (x) => (z) {{ y = own.f{k + 1}(x) z = own.f{k + 1}(y) }}" for k in range(40)
    ]
    text = f"{HEADER} {GRAPH} {{ {SCORES} logits = own.f0(scores) }} {' '.join(functions)}"
    model = parser.parse_model(f"{text} {head} f40 (x) => (z) {{ z = {last} }}")
    with pytest.raises(arena.ArenaError, match="call each other without end, or expand"):
        arena.load_policy(graphs.save(tmp_path / "endless.onnx", model))
