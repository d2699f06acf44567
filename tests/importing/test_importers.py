"""What the frameworks' importers ask for, refuse and put right."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch import nn

from arena import ArenaError, import_checkpoint, load_policy, load_scenario
from arena.importing.checkpoint import Checkpoint, build, place
from arena.importing.jaxmarl_overcooked import kitchen_game
from arena.importing.layers import Activation, Dense
from arena.importing.training_game import OtherGame, upstream_game
from arena.importing.weights import Network
from arena.policies.entrants import other_rules
from arena.policies.onnx.policy import OnnxPolicy
from arena_agents.importers import torch_files
from tests import graphs
from tests.importing.test_real_checkpoints import CONTINUOUS, DATA, MIRRORED, SPREAD
from tests.policies.rows import act, assert_batch_free, noise, rows

pytestmark = pytest.mark.usefixtures("no_playtest")

FILES = {
    "benchmarl": DATA / "benchmarl-mappo/checkpoints/checkpoint_20000.pt",
    "epymarl": DATA / "pymarl2/agent.th",
    "harl": DATA / "harl-happo/models/actor_agent0.pt",
    "jaxmarl": DATA / "jaxmarl-ippo-rnn/ippo_rnn.safetensors",
    "on-policy": DATA / "on-policy/MPE/simple_spread/rmappo/check/run1/models/actor.pt",
    "sb3": DATA / "sb3-ppo/model.zip",
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.onnx"


def copy(source, folder):
    return (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / source.name)


@pytest.mark.parametrize("right", FILES)
def test_a_file_in_the_wrong_place_is_named(right, out):
    advice = f"Convert it with `arena import {right}`"
    for wrong in {*FILES, "onnx"} - {right}:
        for path in (FILES[right], FILES[right].parent):
            with pytest.raises(ArenaError, match=advice):
                import_checkpoint(wrong, path, out, SPREAD)
    for path in (FILES[right], FILES[right].parent):
        with pytest.raises(ArenaError, match=advice):
            load_policy(path, SPREAD)
    assert not out.exists()


def test_other_files_are_named_too(tmp_path, out):
    graphs.linear(tmp_path / "theirs.onnx", noise(18, 5))
    with pytest.raises(ArenaError, match=r"an ONNX model, not a Stable-B.*`arena import onnx`"):
        import_checkpoint("sb3", tmp_path / "theirs.onnx", out, SPREAD)
    torch.save(nn.Linear(18, 5).state_dict(), tmp_path / "mine.pt")
    with pytest.raises(ArenaError, match=r"a torch file, not an ONNX .*arena_agents\.export"):
        load_policy(tmp_path / "mine.pt")


@pytest.mark.parametrize("importer", FILES)
def test_a_truncated_file_is_refused(importer, tmp_path, out):
    folder = copy(FILES[importer].parent, tmp_path)
    (folder / FILES[importer].name).write_bytes(FILES[importer].read_bytes()[:-500])
    with pytest.raises(ArenaError, match="truncated"):
        import_checkpoint(importer, folder, out, SPREAD)


@pytest.mark.parametrize(
    ("importer", "source", "options", "question"),
    [
        (
            "on-policy",
            FILES["on-policy"],
            {},
            "Add --activation. .*--use_ReLU, which turns that off",
        ),
        ("on-policy", FILES["on-policy"], {"activation": "tanh", "scenario": None}, "--scenario"),
        ("on-policy", FILES["on-policy"], {"activation": "tan"}, "activation: Input should be"),
        ("on-policy", FILES["on-policy"], {"activaton": "tanh"}, "Did you mean 'activation'"),
        ("harl", DATA / "harl-happo/models", {"scenario": CONTINUOUS}, "--actions 0,2,1,4,3"),
        ("harl", DATA / "harl-happo", {}, "its actions are continuous, and those of 'spread'"),
        ("benchmarl", FILES["benchmarl"], {"scenario": CONTINUOUS}, "Add --activation"),
        (
            "benchmarl",
            FILES["benchmarl"],
            {"scenario": CONTINUOUS, "activation": "tanh"},
            "--squash",
        ),
        ("sb3", DATA / "sb3-wrapped", {}, "VecNormalize, .* never loaded"),
        ("sb3", DATA / "sb3-wrapped", {"statistics": "none", "frames": 3}, "add --agent-id"),
        ("sb3", DATA / "sb3-wrapped", {"statistics": "none"}, "stack of .* --frames.$"),
        ("sb3", FILES["sb3"], {"agent_id": True}, "add --no-agent-id.$"),
        (
            "epymarl",
            FILES["epymarl"],
            {"greedy": True, "agent_id": False, "last_action": False},
            "game fits",
        ),
        ("sb3", DATA / "sb3-sac", {"scenario": CONTINUOUS, "greedy": False}, "cannot --sample"),
        (
            "sb3",
            FILES["sb3"],
            {"scenario": "foraging"},
            "18 inputs and 5 actions, which do not fit",
        ),
    ],
)
def test_what_the_files_leave_open_is_asked(importer, source, options, question, tmp_path, out):
    with pytest.raises(ArenaError, match=question):
        import_checkpoint(importer, copy(source, tmp_path), out, **{"scenario": SPREAD} | options)
    assert not out.exists()


@pytest.mark.parametrize(
    ("training", "asked"),
    [
        ("plain", False),
        ("rewards-only", False),
        ("normalised", True),
        ("normalised-alone", True),
        ("plain-alone", True),  # a single row in which everything moved could be either
        ("loaded-and-saved-again", True),
    ],
)
def test_an_off_policy_model_is_asked_for_statistics_unless_it_had_none(training, asked, out):
    fields = json.loads((DATA / "sb3-last-observations.json").read_text())
    fields["loaded-and-saved-again"] = fields["normalised"] | {"_last_obs": None}
    model = out.with_suffix(".zip")
    with zipfile.ZipFile(DATA / "sb3-dqn/model.zip") as old, zipfile.ZipFile(model, "w") as new:
        new.writestr("policy.pth", old.read("policy.pth"))
        new.writestr("data", json.dumps(json.loads(old.read("data")) | fields[training]))
    if asked:
        with pytest.raises(ArenaError, match="may have trained behind VecNormalize"):
            import_checkpoint("sb3", model, out, SPREAD)
    import_checkpoint("sb3", model, out, SPREAD, statistics="none" if asked else None)
    assert out.exists()


def test_a_bare_on_policy_actor_is_put_right_and_marked(tmp_path, out):
    actor, whole = copy(FILES["on-policy"], tmp_path), tmp_path / "whole.onnx"
    import_checkpoint("on-policy", DATA / "on-policy", whole, activation="tanh")
    (tmp_path / "config.yaml").write_text("use_ReLU:\n  value: false\nuser_name:\n  value: me\n")
    state = torch.load(actor)
    torch.save(state | {"base.mlp.fc_h.0.weight": torch.ones(16, 16)}, actor)  # as older ones have

    notes = import_checkpoint("on-policy", actor, out, "spread").notes
    policy = load_policy(out)
    assert policy.digest == load_policy(whole).digest and other_rules(policy, SPREAD)
    assert "(physics: on-policy)" in notes[0] and policy.card.hyperparameters == {"use_ReLU": False}

    import_checkpoint("on-policy", actor, out, "spread", actions=list("01234"))
    assert not other_rules(load_policy(out), SPREAD)
    inputs = rows(noise(4, 18))
    np.testing.assert_array_equal(
        act(load_policy(out), inputs)["logits"][:, MIRRORED], act(policy, inputs)["logits"]
    )


def test_a_missing_agents_actor_is_noticed(tmp_path, out):
    run = copy(DATA / "harl-happo", tmp_path)
    (run / "models/actor_agent1.pt").unlink()
    with pytest.raises(ArenaError, match=r"actor_agent1\.pt is missing"):
        import_checkpoint("harl", run, out)


def test_harl_on_todays_particles_is_not_mirrored(tmp_path, out):
    config = copy(DATA / "harl-happo", tmp_path) / "config.json"
    config.write_text(config.read_text().replace("simple_spread_v2", "simple_spread_v3"))
    old = import_checkpoint("harl", DATA / "harl-happo", tmp_path / "old.onnx").files[0]
    assert import_checkpoint("harl", config.parent, out).scenario.rules == CONTINUOUS.rules
    new, old = (act(load_policy(file), rows(noise(4, 18)))["action"] for file in (out, old))
    np.testing.assert_array_equal(new[:, MIRRORED], old)


def repack(target, change, folder=""):
    with zipfile.ZipFile(FILES["sb3"]) as source, zipfile.ZipFile(target, "w") as archive:
        archive.writestr(f"{folder}data", json.dumps(json.loads(source.read("data")) | change))
        archive.writestr(f"{folder}policy.pth", source.read("policy.pth"))
    return target


def test_an_sb3_model_is_read_unpacked_or_packed_again(tmp_path):
    zipfile.ZipFile(FILES["sb3"]).extractall(tmp_path / "unpacked")
    paths = [FILES["sb3"], tmp_path / "unpacked", repack(tmp_path / "again.zip", {}, "model/")]
    files = [import_checkpoint("sb3", path, tmp_path / "all", SPREAD).files[0] for path in paths]
    assert [file.stem for file in files] == ["model", "unpacked", "again"]
    assert len({load_policy(file).digest for file in files}) == 1


def test_a_folder_of_sb3_models_is_imported_in_the_order_of_training(tmp_path):
    for steps in (900, 10_000):
        repack(tmp_path / f"model_{steps}_steps.zip", {"num_timesteps": steps})
    files = import_checkpoint("sb3", tmp_path, tmp_path / "all", SPREAD).files
    assert [load_policy(file).card.steps for file in files] == [900, 10_000]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"policy_kwargs": {"features_extractor_class": "<class 'Scaled'>"}}, "features extractor"),
        ({"policy_class": {"__module__": "__main__"}}, "a policy class from __main__"),
        ({"policy_kwargs": {"activation_fn": "<class 'torch.nn.Mish'>"}}, "Mish'>\" is not one of"),
        ({"action_space": {":type:": "<class 'gymnasium.MultiDiscrete'>"}}, "several parts"),
        ({"observation_space": {"_shape": [3, 3, 2], "dtype": "uint8"}}, "pictures"),
    ],
)
def test_an_sb3_policy_that_computes_something_else_is_refused(change, problem, tmp_path, out):
    with pytest.raises(ArenaError, match=problem):
        import_checkpoint("sb3", repack(tmp_path / "model.zip", change), out, SPREAD)


def test_benchmarls_groups_play_their_roles(tmp_path, out):
    nets = {"adversary": nn.Linear(16, 5), "agent": nn.Linear(14, 5)}
    prefix = "actor_network_params.module.0.mlp.params.0."
    saved = {f"loss_{group}": net.state_dict(prefix=prefix) for group, net in nets.items()}
    torch.save(saved, tmp_path / "checkpoint_7.pt")
    import_checkpoint("benchmarl", tmp_path, out, "tag", activation="tanh")
    obs = noise(4, 16)
    expected = [nets["adversary"](torch.tensor(obs[:3])), nets["agent"](torch.tensor(obs[3:, :14]))]
    logits = act(load_policy(out), rows(obs, seat=range(4)))["logits"]
    np.testing.assert_allclose(logits, torch.cat(expected).detach(), atol=1e-5)


def test_a_replay_buffer_does_not_count_towards_the_size_limit(tmp_path, out, monkeypatch):
    file = copy(DATA / "benchmarl-iql", tmp_path) / "checkpoints/checkpoint_4000.pt"
    torch.save(torch.load(file) | {"buffer_agent": torch.zeros(100_000)}, file)
    monkeypatch.setattr(torch_files, "MAX_FILE_BYTES", 100_000)
    monkeypatch.setattr("arena.policies.onnx.graph.MAX_FILE_BYTES", 100_000)
    assert import_checkpoint("benchmarl", file, out).files == [out]
    with pytest.raises(ArenaError, match="pass the limit"):
        torch_files.load(file, file.read_bytes())


def test_an_old_torch_file_is_read_and_named(tmp_path, out):
    buffer = io.BytesIO()
    torch.save(torch.load(FILES["epymarl"]), buffer, _use_new_zipfile_serialization=False)
    (old := tmp_path / "agent.th").write_bytes(buffer.getvalue())
    assert import_checkpoint("epymarl", old, out, SPREAD, greedy=True).files == [out]
    with pytest.raises(ArenaError, match="arena import epymarl"):
        load_policy(old)


def save_flax(path, layers):
    arrays = {
        f"params,{name},{part}": np.float32(array)
        for name, pair in layers.items()
        for part, array in zip(("kernel", "bias"), pair, strict=True)
    }
    safetensors.numpy.save_file(arrays, path)
    return path


def test_a_tensor_that_is_not_understood_is_never_skipped(tmp_path, out):
    layers = {"Dense_0": (noise(18, 5), noise(5)), "Attention_0": (noise(5, 5), noise(5))}
    with pytest.raises(ArenaError, match=r"it also holds \['Attention_0.bias'"):
        import_checkpoint("jaxmarl", save_flax(tmp_path / "vdn.safetensors", layers), out, SPREAD)


def test_feed_forward_ippo_is_parted_from_its_critic(tmp_path, out):
    shapes = [(18, 8), (8, 8), (8, 5), (18, 8), (8, 8), (8, 1)]
    layers = {
        f"Dense_{n}": (noise(*shape, seed=n), noise(shape[1])) for n, shape in enumerate(shapes)
    }
    file = save_flax(tmp_path / "model.safetensors", layers)
    with pytest.raises(ArenaError, match="Add --activation"):
        import_checkpoint("jaxmarl", file, out, SPREAD)
    import_checkpoint("jaxmarl", file, out, SPREAD, activation="tanh")
    (first, a), (second, b), (third, c), *_ = layers.values()
    policy, obs = load_policy(out), noise(4, 18)
    expected = np.tanh(np.tanh(obs @ first + a) @ second + b) @ third + c
    np.testing.assert_allclose(act(policy, rows(obs))["logits"], expected, atol=1e-5)
    assert not policy.card.greedy


def test_a_role_is_taken_from_a_network_that_played_them_all(tmp_path, out):
    kernel = noise(16 + 4, 5)
    file = save_flax(tmp_path / "iql.safetensors", {"Dense_0": (kernel, np.zeros(5))})
    import_checkpoint("jaxmarl", file, out, "tag", roles=["agent"])
    policy, obs = load_policy(out), noise(2, 14)
    assert policy.roles(load_scenario("tag").spec) == ["agent"]
    logits = act(policy, rows(obs, seat=[3, 3]))["logits"]
    np.testing.assert_allclose(logits, obs @ kernel[:14] + kernel[-1], atol=1e-5)


@pytest.mark.parametrize("convolutional", [False, True])
def test_a_cook_sees_what_jaxmarl_showed_it(convolutional, tmp_path, out):
    recorded = np.load(DATA / "jaxmarl-overcooked.npz")
    seen = torch.tensor(recorded["obs"]).float().flatten(0, 1)
    kernel, first, last = noise(3, 5, 26, 26) / 9, noise(520, 8) / 9, noise(8, 6)
    layers = {"Dense_0": (first, np.zeros(8)), "Dense_1": (last, np.zeros(6))}
    if convolutional:
        layers = {"CNN_0,Conv_0": (kernel, np.zeros(26)), "CNN_0,Dense_0": layers["Dense_0"]}
        layers["Dense_0"] = (last, np.zeros(6))
        filters = torch.tensor(kernel).permute(3, 2, 0, 1)
        seen = torch.conv2d(seen.movedim(3, 1), filters, padding="same").movedim(1, 3).relu()
    file = save_flax(tmp_path / "vdn_overcooked_cramped_room_seed0_vmap0.safetensors", layers)
    scenario = import_checkpoint("jaxmarl", file, out, "overcooked-cramped").scenario
    assert scenario.rules.kitchen[1] == "O1 2O"
    assert other_rules(load_policy(out), load_scenario("overcooked-cramped"))

    env, obs = scenario.make_env(), []
    env.reset(np.zeros(1, np.int64))
    for actions in recorded["actions"]:
        obs.append(env.observe().obs[0])
        env.step(actions[None].astype(np.int64))
    inputs, expected = (
        rows(np.concatenate(obs), 6),
        (seen.flatten(1).numpy() @ first).clip(0) @ last,
    )
    np.testing.assert_allclose(act(load_policy(out), inputs)["logits"], expected, atol=1e-4)
    assert_batch_free(load_policy(out), inputs, [1, 7])


def test_a_games_defaults_in_a_config_do_not_make_it_another():
    env, arguments = "simple_reference_v3", {"continuous_actions": False, "max_cycles": 25}
    assert upstream_game(env, arguments).fingerprint == load_scenario(env).fingerprint
    assert upstream_game(env, arguments | {"max_cycles": 100}).spec.horizon == 100
    assert upstream_game(env, {"continuous_actions": True}).spec.continuous
    assert isinstance(upstream_game("simple_adversary_v3", {"N": 10**9}), OtherGame)


def test_a_kitchen_that_starts_at_random_is_another_game():
    game = kitchen_game("overcooked", {"layout": "coord_ring", "random_reset": True})
    assert game.name == "JaxMARL's Overcooked coord_ring {'random_reset': True}"


@pytest.mark.parametrize(
    "name", ["elu", "gelu", "hardswish", "leaky_relu", "relu", "selu", "sigmoid", "silu", "tanh"]
)
def test_activations_are_torchs_in_any_batch(name):
    weight = 2 * noise(18, 5)
    checkpoint = Checkpoint(DATA, [Network([Dense(weight, np.zeros(5)), Activation(name)])])
    model = build(place(checkpoint, SPREAD, ["agent"]), SPREAD.spec, ())
    policy, inputs = OnnxPolicy(model.SerializeToString(), name), rows(noise(99, 18))
    expected = getattr(nn.functional, name)(torch.tensor(inputs.obs @ weight))
    np.testing.assert_allclose(act(policy, inputs)["logits"], expected, rtol=1e-5, atol=1e-5)
    assert_batch_free(policy, inputs, [1, 2, 3, 7, 50])
