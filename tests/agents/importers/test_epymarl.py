import json
import tarfile

import numpy as np
import pytest
import torch
from torch import nn

from arena import ArenaError, evaluate, load_policy, load_scenario, run_tournament
from arena.policies.entrants import other_rules
from arena_agents import import_epymarl
from tests.policies.rows import act, noise, rows

pytestmark = pytest.mark.usefixtures("no_playtest")

SPREAD = "pz-mpe-simple-spread-v3"


@pytest.fixture(scope="module")
def real_runs(shared, tmp_path_factory):
    """EPyMARL's own runs, with what it computed and scored on each."""
    folder = tmp_path_factory.mktemp("epymarl")
    with tarfile.open(shared / "epymarl/results.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    runs = json.loads((shared / "epymarl/index.json").read_text())
    return [run | {"run": folder / run["run"]} for run in runs]


@pytest.mark.parametrize("index", range(3))
def test_a_real_run_gives_epymarls_logits_and_return(real_runs, shared, tmp_path, index):
    run, out = real_runs[index], tmp_path / "imported.onnx"
    imported = import_epymarl(run["run"], out)
    policy, memory = load_policy(out), None
    assert (imported.scenario.name, policy.card.steps) == (run["scenario"], run["step"])
    assert policy.card.greedy == run["run"].name.startswith("iql")

    episode = np.load(shared / "epymarl" / run["expected"])
    seats, actions = episode["logits"].shape[1:]
    last = np.full(seats, -1)
    for obs, taken, logits in zip(
        episode["obs"], episode["actions"], episode["logits"], strict=True
    ):
        outputs = act(policy, rows(obs, actions, seat=np.arange(seats), last_action=last), memory)
        np.testing.assert_allclose(outputs["logits"], logits, rtol=0, atol=1e-4)
        memory, last = outputs["next_state"], taken.astype(np.int64)

    score = evaluate(run["scenario"], out, episodes=2 * run["episodes"])
    assert abs(score.mean_return - run["mean_return"]) < 3 * np.hypot(score.stderr, run["stderr"])


def test_a_real_runs_history_is_ranked(real_runs, tmp_path):
    files = import_epymarl(real_runs[2]["run"], tmp_path / "history", step="all").files
    results = run_tournament(
        "foraging", [tmp_path / "history"], seeds=96, workers=1, out=tmp_path / "out"
    )
    ranked = [row.name for row in results.leaderboard]
    assert sorted(ranked) == sorted(file.stem for file in files) and len(files) == 5
    assert ranked[0] in ("mappo-seed1-401619", "mappo-seed1-301388")
    assert ranked[-1] in ("mappo-seed1-500", "mappo-seed1-100953")


def network(inputs, recurrent=True, actions=5):
    rnn = nn.GRUCell(8, 8) if recurrent else nn.Linear(8, 8)
    return nn.ModuleDict({"fc1": nn.Linear(inputs, 8), "rnn": rnn, "fc2": nn.Linear(8, actions)})


def save_run(root, module, name="mappo", env=SPREAD, steps=(10,), family="gymma", **settings):
    """A run as EPyMARL lays it out. It has a Sacred config only if there are `settings`."""
    run = root / "results/models" / f"{name}_seed7_{env}_2025-03-01 09:30:00.123456"
    for step in steps:
        (run / str(step)).mkdir(parents=True, exist_ok=True)
        torch.save(module.state_dict(), run / str(step) / "agent.th")
    if settings:
        sacred = root / "results/sacred" / name / env
        folder = sacred / str(len(list(sacred.glob("*"))) + 1)
        folder.mkdir(parents=True)
        config = {"name": name, "seed": 7, "env": family, "action_selector": "soft_policies"}
        config["env_args"] = {"key": env, "time_limit": 100, "pretrained_wrapper": None}
        (folder / "config.json").write_text(json.dumps(config | settings))
    return run


@pytest.fixture
def out(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "out.onnx"


@pytest.mark.parametrize(
    ("per_agent", "recurrent", "last_action", "agent_id"),
    [(False, True, True, True), (False, False, True, False), (True, True, False, False)],
)
def test_the_shapes_settle_the_network(tmp_path, out, per_agent, recurrent, last_action, agent_id):
    agents = [network(18 + 5 * last_action + 3 * agent_id, recurrent) for _ in range(3)]
    module = nn.ModuleDict({"agents": nn.ModuleList(agents)}) if per_agent else agents[0]
    import_epymarl(save_run(tmp_path, module), out)

    obs, memory, last = noise(3, 18), noise(3, 8), [4, -1, 0]
    inputs = rows(obs, seat=[0, 1, 2], last_action=last)
    logits = act(load_policy(out), inputs, memory if recurrent else None)["logits"]
    for seat in range(3):
        agent = agents[seat if per_agent else 0]
        parts = (
            [obs[seat]] + [np.eye(6, 5)[last[seat]]] * last_action + [np.eye(3)[seat]] * agent_id
        )
        x = agent.fc1(torch.tensor(np.concatenate(parts)).float()).relu()
        h = agent.rnn(x, torch.tensor(memory[seat])) if recurrent else agent.rnn(x).relu()
        np.testing.assert_allclose(logits[seat], agent.fc2(h).detach(), atol=1e-5)


def test_steps_sort_as_numbers(tmp_path, out):
    run = save_run(tmp_path, network(18), steps=(900, 10_000, 50))

    def step(path, **options):
        return load_policy(import_epymarl(path, out, **options).files[0]).card.steps

    assert [step(run), step(run, step=50), step(run / "900")] == [10_000, 50, 900]
    assert step(run / "900/agent.th") == 900
    files = import_epymarl(run, tmp_path / "all", step="all").files
    assert [file.stem for file in files] == [f"mappo-seed7-{step}" for step in (50, 900, 10_000)]
    with pytest.raises(ArenaError, match="Choose from: 50, 900, 10000, last, all"):
        import_epymarl(run, out, step=51)
    with pytest.raises(ArenaError, match="3 policies need a folder"):
        import_epymarl(run, out, step="all")
    assert import_epymarl(tmp_path / "results", out).files == [out]
    save_run(tmp_path, network(18), "iql")
    with pytest.raises(ArenaError, match=r"Name one of these runs:\n.*iql.*\n.*mappo_seed7"):
        import_epymarl(tmp_path / "results", out)


@pytest.mark.parametrize(
    ("name", "settings", "greedy"),
    [
        ("qmix_ns", {}, True),
        ("maddpg", {}, False),
        ("mine", {"test_greedy": True}, False),
        ("mappo", {"action_selector": "epsilon_greedy"}, True),
        ("mine", {"action_selector": "epsilon_greedy", "mac": "maddpg_mac"}, False),
    ],
)
def test_the_config_or_else_the_name_settles_the_action_mode(tmp_path, out, name, settings, greedy):
    import_epymarl(save_run(tmp_path, network(18), name, **settings), out)
    assert load_policy(out).card.greedy == greedy


def test_bare_weights_from_a_gpu_need_the_scenario_and_action_mode(tmp_path, out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        torch.save(network(18).state_dict(), tmp_path / "copied.th")
    assert b"cuda:0" in (tmp_path / "copied.th").read_bytes()
    with pytest.raises(ArenaError, match="name the scenario with --scenario"):
        import_epymarl(tmp_path / "copied.th", out)
    with pytest.raises(ArenaError, match=r"Add --greedy .* or --sample"):
        import_epymarl(tmp_path / "copied.th", out, "spread")
    assert import_epymarl(tmp_path / "copied.th", out, "spread", greedy=True).files == [out]


def test_as_many_agents_as_actions_is_never_guessed(tmp_path, out):
    (five := tmp_path / "five.yaml").write_text("family: spread\nagents: 5\n")
    run = save_run(tmp_path, network(30 + 5))
    with pytest.raises(ArenaError, match="Add --agent-id or --last-action"):
        import_epymarl(run, out, five)
    import_epymarl(run, out, five, agent_id=True)
    assert list(load_policy(out).signature.inputs) == ["obs", "seat", "state"]


def test_configs_that_disagree_are_asked_about(tmp_path, out):
    save_run(tmp_path, network(18), lr=1, seed=8, action_selector="epsilon_greedy")
    (tmp_path / "results/sacred/mappo/config.json").write_text('{"na')
    save_run(tmp_path, network(18), lr=1, gamma=0.9, checkpoint_path="/home/someone")
    run = save_run(tmp_path, network(18), lr=2, gamma=0.9, checkpoint_path="/home/someone")
    import_epymarl(run, out)
    settings = load_policy(out).card.hyperparameters
    assert settings["gamma"] == 0.9 and not settings.keys() & {"lr", "checkpoint_path"}

    save_run(tmp_path, network(18), action_selector="epsilon_greedy")
    with pytest.raises(ArenaError, match=r"3 Sacred configs .* differ in action_selector"):
        import_epymarl(run, out)
    chosen = tmp_path / f"results/sacred/mappo/{SPREAD}/4/config.json"
    import_epymarl(run, out, config=chosen, overwrite=True)
    assert load_policy(out).card.greedy


@pytest.mark.parametrize(("common", "name"), [(True, "foraging"), (False, "foraging-rivals")])
def test_the_card_records_the_rules_in_the_config(tmp_path, out, common, name):
    env = "lbforaging:Foraging-10x10-3p-3f-v3"
    run = save_run(tmp_path, network(18, actions=6), env=env, common_reward=common)
    run = run.rename(run.with_name(run.name.replace(":", "_")))  # as a copy to Windows does
    assert import_epymarl(run, out, "foraging").scenario.name == name
    assert load_policy(out).card.fingerprint == load_scenario(name).fingerprint


def test_without_a_config_the_folders_name_still_marks_other_rules(tmp_path, out):
    def card_of(env):
        run = save_run(tmp_path, network(18, actions=6), env=env)
        return import_epymarl(run, out, "foraging-rivals", overwrite=True).scenario.name

    assert card_of("Foraging-10x10-3p-3f-v3") == "foraging-rivals"
    assert card_of("Foraging-8x8-3p-3f-v3") == "Foraging-8x8-3p-3f-v3"


def test_a_config_is_found_in_a_renamed_runs_folder(tmp_path, out):
    run = save_run(tmp_path, network(18), action_selector="epsilon_greedy").rename(tmp_path / "a")
    next(tmp_path.rglob("config.json")).rename(run / "config.json")
    import_epymarl(run, out)
    assert load_policy(out).card.greedy


def test_a_run_of_the_same_name_and_seed_is_not_imported_over_another(tmp_path):
    first, second = (save_run(tmp_path / name, network(18), steps=(1, 2)) for name in "ab")
    (file,) = import_epymarl(first, tmp_path / "all").files
    content = file.read_bytes()
    with pytest.raises(ArenaError, match=r"mappo-seed7-2\.onnx already holds another policy"):
        import_epymarl(second, tmp_path / "all", step="all")
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == content
    assert len(import_epymarl(first, tmp_path / "all", step="all").files) == 2


@pytest.mark.parametrize("limit", [20, 20.0, "20"])
def test_a_time_limit_is_read_however_it_is_spelt(tmp_path, out, limit):
    run = save_run(tmp_path, network(18), env_args={"key": SPREAD, "time_limit": limit})
    assert import_epymarl(run, out).scenario.spec.horizon == 20


@pytest.mark.parametrize(
    "folder",
    [
        "qmix_seed7_lbforaging_Foraging-8x8-2p-2f-v3_2025-03-01 09_30_00.123456",
        "qmix_seed7_lbforaging-Foraging-8x8-2p-2f-v3_2025-03-01_09-30-00 (1)",
        "qmix_seed7_lbforaging\uf03aForaging-8x8-2p-2f-v3_2025-03-01 09\uf03a30\uf03a00",
        "qmix_seed7_lbforaging%3AForaging-8x8-2p-2f-v3",
        "qmix_seed7_lbforagingForaging-8x8-2p-2f-v3 - Copy",
        "unzipped/qmix_seed7_lbforaging/Foraging-8x8-2p-2f-v3_2025-03-01 093000",
    ],
)
def test_a_copied_runs_folder_still_says_what_it_is(tmp_path, out, folder):
    for step in ("30", "200 (1)"):
        (tmp_path / "copy" / folder / step).mkdir(parents=True)
        torch.save(
            network(12, actions=6).state_dict(), tmp_path / "copy" / folder / step / "agent.th"
        )
    assert import_epymarl(tmp_path / "copy", out).scenario.name == "Foraging-8x8-2p-2f-v3"
    card = load_policy(out).card
    assert (card.algorithm, card.seed, card.steps, card.greedy) == ("qmix", 7, 200, True)


def test_a_pymarl2_run_finds_its_config(tmp_path, out):
    name = "qmix_env=8_adam_td_lambda"
    settings = {
        "family": "smaclite",
        "env_args": {"map_name": "2s3z"},
        "agent": "n_rnn",
        "mac": "n_mac",
    }
    run = save_run(tmp_path, network(80, actions=11), name, action_selector="gumbel", **settings)
    imported = import_epymarl(run.rename(run.with_name(f"{name}__2025-03-01_09-30-00")), out)
    assert imported.scenario.name == "2s3z" and load_policy(out).card.greedy


@pytest.mark.parametrize(
    ("scenario", "widths", "settings"),
    [
        ("spread", (18, 5), {"env_args": {"key": SPREAD, "local_ratio": 0.0}}),
        ("spread", (18, 5), {"env_args": {"key": SPREAD, "wind": True}}),
        ("foraging", (18, 6), {"env_args": {"key": "lbforaging:Foraging-10x10-3p-3f-v2"}}),
        ("2s3z", (80, 11), {"family": "sc2", "env_args": {"map_name": "2s3z"}}),
    ],
)
def test_other_rules_are_marked_whatever_the_scenario(tmp_path, out, scenario, widths, settings):
    run = save_run(tmp_path, network(widths[0], actions=widths[1]), **settings)
    notes = import_epymarl(run, out, scenario, config=next(tmp_path.rglob("config.json"))).notes
    assert other_rules(load_policy(out, scenario), load_scenario(scenario)) and "mark" in notes[0]


def test_the_old_particles_actions_are_put_in_order_going_in_and_out(tmp_path, out):
    agent, mirrored = network(18 + 5), [0, 2, 1, 4, 3]
    import_epymarl(save_run(tmp_path, agent), today := tmp_path / "today.onnx")
    old = import_epymarl(save_run(tmp_path, agent, env="mpe_SimpleSpread-v0"), out)
    assert (old.scenario.rules.family, old.scenario.rules.physics) == ("spread", "original")
    obs = noise(6, 18)
    ours = act(load_policy(out), rows(obs, last_action=[-1, *mirrored]))["logits"]
    theirs = act(load_policy(today), rows(obs, last_action=range(-1, 5)))["logits"]
    np.testing.assert_array_equal(ours[:, mirrored], theirs)


def test_a_pretrained_runner_leaves_the_chasers(tmp_path, out):
    env = "pz-mpe-simple-tag-v3"
    env_args = {"key": env, "time_limit": 25, "pretrained_wrapper": "PretrainedTag"}
    import_epymarl(save_run(tmp_path, network(16 + 3), env=env, env_args=env_args), out)
    assert load_policy(out).roles(load_scenario("tag").spec) == ["adversary"]


@pytest.mark.parametrize(
    ("module", "settings", "problem"),
    [
        (network(19), {}, "19 inputs and 5 actions, which do not fit 'spread'"),
        (network(21), {"obs_agent_id": False}, "3 agents, without agent id"),
        (network(18), {"agent": "transformer"}, "not one of EPyMARL's own"),
        (network(18), {"env_args": {"key": SPREAD, "wind": 3}}, "--scenario. .* with wind=3"),
        (network(18), {"env_args": {"key": SPREAD, "time_limit": 2.5}}, "env_args.time_limit"),
        (network(18), {"family": "sc2", "env": "3m", "lr": 1}, "3m in StarCraft II"),
        (nn.Linear(18, 5), {}, "not the network of an EPyMARL agent"),
        (nn.ModuleDict({"agents": nn.ModuleList([network(18)] * 2)}), {}, "holds 2 agents'"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, out, module, settings, problem):
    with pytest.raises(ArenaError, match=problem):
        import_epymarl(save_run(tmp_path, module, **settings), out)
    assert not out.exists()


def test_a_config_cannot_have_another_file_read(tmp_path, out):
    (other := tmp_path / "private.yaml").write_text("family: spread")
    (config := tmp_path / "config.json").write_text(json.dumps({"env_args": {"key": str(other)}}))
    with pytest.raises(ArenaError, match="not read on a config's word"):
        import_epymarl(save_run(tmp_path, network(18)), out, config=config, greedy=True)


def test_a_config_that_is_nested_without_end_is_refused(tmp_path, out):
    (config := tmp_path / "config.json").write_text('{"env_args": ' * 400 + "{}" + "}" * 400)
    with pytest.raises(ArenaError, match="nested deeper than the limit"):
        import_epymarl(save_run(tmp_path, network(18)), out, config=config)


def test_code_in_a_checkpoint_is_not_run(tmp_path, out):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    torch.save({"fc1.weight": Trap()}, tmp_path / "agent.th")
    with pytest.raises(ArenaError, match="never loaded"):
        import_epymarl(tmp_path, out, "spread", greedy=True)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"PK\x03\x04", "truncated"), (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS")],
)
def test_one_damaged_step_stops_the_import_before_it_writes(tmp_path, content, problem):
    run = save_run(tmp_path, network(18), steps=(1, 2))
    (run / "2/agent.th").write_bytes(content)
    with pytest.raises(ArenaError, match=f"2/agent.th: .*{problem}"):
        import_epymarl(run, tmp_path / "all", step="all")
    assert not (tmp_path / "all").exists()
