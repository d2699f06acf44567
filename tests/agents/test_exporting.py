import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations

from arena import ArenaError, load_policy, load_scenario
from arena_agents import export
from tests.policies.rows import act, assert_batch_free, noise, rows


class Recurrent(nn.Module):
    def __init__(self, obs_size=18, latent_size=4):
        super().__init__()
        self.cell, self.seats = nn.GRUCell(obs_size, 16), nn.Embedding(4, 16)
        self.head, self.encoder = nn.Linear(16, 5), nn.Linear(16, latent_size)

    def forward(self, obs, seat, state):
        state = self.cell(obs, state + self.seats(seat))
        return {"logits": self.head(state), "next_state": state, "latent": self.encoder(state)}


class Scaled(nn.Linear):
    def __init__(self, scale):
        super().__init__(18, 5)
        self.scale = scale

    def forward(self, x):
        return super().forward(x) * self.scale


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.onnx"


def close(actual, expected):
    np.testing.assert_allclose(actual, expected.detach(), atol=1e-5)


def test_the_package_loads_without_torch():
    code = "import sys, arena_agents; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_sequential_is_played_and_left_as_it_was(path, capfd):
    network = nn.Sequential(nn.Linear(18, 8), nn.Dropout(), nn.Tanh(), nn.Linear(8, 5))
    random_state = torch.get_rng_state()
    settings = {"device": torch.device("cpu"), "width": np.int64(8)}
    export(
        network, "spread", path, algorithm="mine", steps=7, greedy=True, hyperparameters=settings
    )
    assert load_policy(path).card.hyperparameters == {"device": "cpu", "width": 8}
    shown, errors = capfd.readouterr()
    assert re.fullmatch(r"Return over .*random .*scripted .*\nThat is no better .*\n", shown)
    assert not errors
    assert network[1].training and torch.equal(torch.get_rng_state(), random_state)
    assert list(path.parent.iterdir()) == [path] and b".py" not in path.read_bytes()
    policy, obs = load_policy(path, "spread"), noise(3, 18)
    assert (policy.card.algorithm, policy.card.steps, policy.card.greedy) == ("mine", 7, True)
    close(act(policy, rows(obs))["logits"], network.eval()(torch.tensor(obs)))


def test_each_row_runs_its_own_seats_network(path, monkeypatch):
    networks = {(0, 2): Recurrent(), (1,): Recurrent()}
    export(Recurrent(), "spread", path.with_stem("other"), memory_size=16, playtest=False)
    monkeypatch.delattr(torch.onnx, "export")  # the architecture has been traced already
    policy = load_policy(export(networks, "spread", path, memory_size=16))
    onnx.checker.check_model(path, full_check=True)

    seats, obs, memory = np.array([1, 0, 2, 2, 1]), noise(5, 18), noise(5, 16)
    outputs = act(policy, rows(obs, seat=seats), memory, {"latent"})
    for own, network in networks.items():
        expected = network(torch.tensor(obs), torch.tensor(seats), torch.tensor(memory))
        for name, values in expected.items():
            close(outputs[name][np.isin(seats, own)], values[np.isin(seats, own)])
    assert_batch_free(policy, rows(noise(2100, 18), seat=np.arange(2100) % 3), [1, 2, 3, 50])
    with pytest.raises(ArenaError, match="failed in onnxruntime"):
        act(policy, rows(obs[:1], seat=[3]))


def test_networks_of_unequal_width_are_padded(path):
    chaser, runner = Recurrent(16), Recurrent(14, latent_size=2)
    policy = load_policy(export({(0, 1, 2): chaser, (3,): runner}, "tag", path, memory_size=16))
    assert policy.roles(load_scenario("tag").spec) == ["adversary", "agent"]
    obs = noise(1, 16)
    latent = act(policy, rows(obs, seat=[3]), wanted={"latent"})["latent"]
    expected = runner(torch.tensor(obs[:, :14]), torch.tensor([3]), torch.zeros(1, 16))["latent"]
    close(latent, nn.functional.pad(expected, (0, 2)))

    export({(3,): runner}, "tag", path, memory_size=16, overwrite=True)
    assert load_policy(path).roles(load_scenario("tag").spec) == ["agent"]


def test_modules_that_differ_in_a_plain_attribute_do_not_share_a_trace(path):
    for network in (Scaled(1.0), Scaled(2.0)):
        policy, obs = load_policy(export(network, "spread", path, overwrite=True)), noise(2, 18)
        close(act(policy, rows(obs))["logits"], network(torch.tensor(obs)))


def test_a_team_with_attention_and_continuous_actions(path):
    spec = load_scenario("navigation").spec

    class Team(nn.Module):
        def __init__(self):
            super().__init__()
            self.head, self.log_std = nn.Linear(spec.obs_size, 2), nn.Parameter(torch.zeros(2))

        def forward(self, obs, last_action, held):
            weights = (obs @ obs.mT).masked_fill(~held[:, None], -1e9).softmax(-1)
            action = self.head(weights @ obs) + last_action
            return {"action": action, "action_std": self.log_std.exp()}

    policy = load_policy(export(Team(), "navigation", path), "navigation")
    assert policy.team_shaped
    inputs = rows(noise(200, spec.obs_size), 2, last_action=noise(200, 2), seat=np.arange(200) % 7)
    assert act(policy, inputs)["action_std"].tolist() == [[1, 1]] * 200
    assert_batch_free(policy, inputs, [1, 2, 3])


def test_hidden_memory_is_caught_and_the_old_file_kept(path):
    calls = []

    class Counting(nn.Linear):
        def forward(self, obs):
            calls.append(None)
            return super().forward(obs) + (len(calls) > 10)

    path.write_bytes(b"precious")
    with pytest.raises(ArenaError, match="'logits' differs between torch and ONNX by 1,"):
        export(Counting(18, 5), "spread", path)
    assert path.read_bytes() == b"precious"


def layers(change=lambda layer: layer):
    return nn.Sequential(change(nn.Linear(18, 8)), nn.Tanh(), nn.Linear(8, 5))


@pytest.mark.filterwarnings("ignore")  # TorchScript is deprecated, and still in people's files
@pytest.mark.parametrize(
    "make",
    [
        lambda: layers(
            lambda layer: parametrizations.spectral_norm(parametrizations.orthogonal(layer))
        ),
        lambda: layers(torch.jit.script),
        lambda: torch.jit.trace(layers(), torch.zeros(1, 18)),
    ],
    ids=["parametrised", "scripted inside", "traced"],
)
def test_parametrised_and_scripted_modules(path, make):
    network, obs = make(), noise(3, 18)
    keys = list(network.state_dict())
    policy = load_policy(export(network, "spread", path, playtest=False))
    close(act(policy, rows(obs))["logits"], network.eval()(torch.tensor(obs)))
    assert list(network.state_dict()) == keys


@pytest.mark.filterwarnings("ignore")
def test_a_scripted_module_with_memory(path):
    network, obs, memory = torch.jit.script(Recurrent()), noise(3, 18), noise(3, 16)
    policy = load_policy(export(network, "spread", path, memory_size=16, playtest=False))
    outputs = act(policy, rows(obs, seat=[2, 0, 1]), memory, {"latent"})
    expected = network(torch.tensor(obs), torch.tensor([2, 0, 1]), torch.tensor(memory))
    for name, values in expected.items():
        close(outputs[name], values)


def test_a_module_renews_its_own_file_and_spares_anothers(path, capsys):
    network = Scaled(1.0)
    first = export(network, "spread", path, playtest=False).read_bytes()
    nn.init.normal_(network.weight)
    second = export(network, "spread", path, playtest=False).read_bytes()
    with pytest.raises(ArenaError, match="already holds another policy"):
        export(Scaled(1.0), "spread", path)
    assert first != second == path.read_bytes() and not capsys.readouterr().out


@pytest.mark.parametrize(
    ("network", "options", "problem"),
    [
        (nn.Linear(17, 5), {}, r"Linear fails on obs \[13, 18\]"),
        (nn.Linear(18, 4), {}, r"shape \[13, 4\].*needs \[13, 5\]"),
        (nn.Sequential(nn.Linear(18, 5), nn.Softmax(1)), {}, "Leave out the softmax"),
        (nn.Bilinear(18, 18, 5), {}, r"takes \['input1', 'input2'\]"),
        (nn.Linear(18, 5), {"memory_size": 4}, "takes no `state`"),
        (Recurrent(), {}, "Pass memory_size"),
        (nn.Linear(18, 5), {"algoritm": "x"}, "Did you mean 'algorithm'"),
        (nn.Linear(18, 5), {"roles": ["agents"]}, "Did you mean 'agent'"),
        ({(0, 1): nn.Linear(18, 5)}, {}, r"seats \[0, 1\]; \[0, 1, 2\] need one each"),
        (nn.Linear(18, 5).state_dict(), {}, "Load a state dict into its module first"),
    ],
)
def test_mistakes_are_explained(path, network, options, problem):
    with pytest.raises(ArenaError, match=problem):
        export(network, "spread", path, **options)
    assert not path.exists()
