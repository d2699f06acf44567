"""Every importer against what its framework saved and computed. See data/README.md."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax

from arena import evaluate, import_checkpoint, load_policy, load_scenario
from arena.importing.training_game import with_rules
from arena.policies.entrants import other_rules
from tests.policies.rows import act, assert_batch_free, noise, rows

pytestmark = pytest.mark.usefixtures("no_playtest")

DATA = Path(__file__).parent / "data"
SPREAD = load_scenario("spread")
CONTINUOUS = with_rules(SPREAD, continuous=True)
MIRRORED = [0, 2, 1, 4, 3]

# The flags that each needs: none where its files say everything.
OPTIONS = {
    "benchmarl-iql": {},
    "benchmarl-maddpg": {},
    "benchmarl-mappo": {},
    "harl-had3qn": {},
    "harl-haddpg": {},
    "harl-happo": {},
    "harl-hasac": {},
    "harl-mappo-gru": {},
    "jaxmarl-ippo-rnn": {"scenario": SPREAD, "greedy": True},
    "jaxmarl-pqn": {},
    "jaxmarl-qmix": {},
    "on-policy": {"activation": "tanh"},
    "pymarl2": {"scenario": SPREAD, "greedy": True},
    "sb3-dqn": {"scenario": SPREAD},
    "sb3-ppo": {"scenario": SPREAD},
    "sb3-ppo-continuous": {"scenario": CONTINUOUS},
    "sb3-recurrent-ppo": {"scenario": SPREAD},
    "sb3-sac": {"scenario": CONTINUOUS},
    "sb3-td3": {"scenario": CONTINUOUS},
    "sb3-wrapped": {
        "scenario": SPREAD,
        "agent_id": True,
        "frames": 3,
        "statistics": DATA / "sb3-wrapped/statistics.json",
    },
}
# What each framework logs for a return of the arena's, as the importer's notes say.
LOGGED = {
    "on-policy": (2, -75, "on-policy logs twice the arena's return, minus 75."),
    "harl": (1, -37.5, "HARL logs the arena's return minus 37.5."),
}


def importer_of(name):
    return {"on-policy": name, "pymarl2": "epymarl"}.get(name) or name.partition("-")[0]


def check(name, path, out, **options):
    importer, expected = importer_of(name), np.load(DATA / name / "expected.npz")
    imported = import_checkpoint(importer, path, out, **options)
    policy, memory, last = load_policy(out), None, np.full(3, -1)
    continuous = imported.scenario.spec.continuous
    old_order = importer == "on-policy" or (importer == "harl" and continuous)
    order = MIRRORED if old_order else slice(None)

    for obs, theirs in zip(expected["obs"], expected["outputs"], strict=True):
        outputs = act(policy, rows(obs, seat=range(3), last_action=last), memory)
        ours = outputs["action" if continuous else "logits"]
        memory, last = outputs["next_state"], ours.argmax(axis=1)
        if "ippo" in name:  # its distribution keeps only log-probabilities
            ours = log_softmax(ours, axis=1)
        np.testing.assert_allclose(ours[: len(theirs), order], theirs, rtol=0, atol=1e-4)
    if "std" in expected:
        std = outputs["action_std"][:, order]
        np.testing.assert_allclose(std, np.broadcast_to(expected["std"], (3, 5)), atol=1e-6)
    assert_batch_free(policy, rows(noise(37, 18), seat=np.arange(37) % 3), [1, 2, 7])

    scale, offset, note = LOGGED.get(importer, (1, 0, None))
    score = evaluate(imported.scenario, out, episodes=256)
    error = np.hypot(scale * score.stderr, expected["stderr"])
    assert abs(scale * score.mean_return + offset - expected["mean_return"]) < 3 * error
    assert note is None or note in imported.notes
    assert other_rules(policy, CONTINUOUS if continuous else SPREAD) == (importer in LOGGED)


@pytest.mark.parametrize("name", OPTIONS)
def test_it_gives_the_frameworks_outputs_and_return(name, tmp_path):
    check(name, DATA / name, tmp_path / "out.onnx", **OPTIONS[name])


@pytest.mark.parametrize("name", ["vdn_ps", "iql_ps"])
def test_jaxmarls_published_files_need_no_flag(name, shared, tmp_path):
    path = shared / f"jaxmarl/MPE_simple_spread_v3/{name}.safetensors"
    check(f"jaxmarl-{name}", path, tmp_path / "out.onnx")


def test_a_published_file_for_unlike_agents_is_padded(shared, tmp_path):
    path = shared / "jaxmarl/MPE_simple_speaker_listener_v4"
    imported = import_checkpoint("jaxmarl", path, tmp_path)
    ours, random = (
        evaluate(imported.scenario, each, episodes=16) for each in (*imported.files, "random")
    )
    assert ours.mean_return > 0.6 * random.mean_return
