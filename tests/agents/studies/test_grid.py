import json
from pathlib import Path

import pytest
import yaml

from arena import ArenaError
from arena.scenario import builtin_files
from arena_agents.runs import write_plan
from arena_agents.studies.grid import plan_study
from tests import graphs


@pytest.fixture
def plan(tmp_path):
    def planned(budget=None, only=(), **study):
        path = tmp_path / "my study.yaml"
        study = {"scenarios": "spread", "seeds": 1, "conditions": {"mappo": None}} | study
        path.write_text(yaml.safe_dump(study, sort_keys=False))
        return plan_study(path, budget, only=only, out=tmp_path / "out")

    return planned


def configs(grid):
    return {run.condition: run.plan.config for run in grid.runs}


def test_the_study_of_modelling_has_its_four_conditions_and_five_seeds(tmp_path):
    grid = plan_study("modelling-pays", out=tmp_path)
    assert len(grid.runs) == 2 * 4 * 5 and all(run.plan.pool for run in grid.runs)


@pytest.mark.parametrize("name", sorted(builtin_files("studies").keys() - {"modelling-pays"}))
def test_every_shipped_study_is_valid_and_has_its_budgets(name, tmp_path):
    grid = plan_study(name, "paper", out=tmp_path)
    budgets = ["reduced", "paper"] if "atom" in name else ["reduced", "unscaled", "paper"]
    assert list(grid.study.budgets) == budgets
    assert {run.plan.seed for run in grid.runs} == set(range(5))
    wanted = (2_500_000, "joint") if "atom" in name else (20_000_000, "state")
    for config in configs(grid).values():
        assert config.steps == wanted[0]
        assert config.learner == "iql" or config.critic in (wanted[1], "local")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("core", "wider"),
    [
        ("thesis-core", "thesis-targets"),
        ("thesis-core", "thesis-rates"),
        ("atom-core", "atom-rates"),
    ],
)
def test_the_core_studies_runs_serve_the_wider_ones(core, wider, tmp_path):
    few, many = ({run.folder for run in plan_study(s, out=tmp_path).runs} for s in (core, wider))
    assert few < many


def test_settings_apply_from_the_general_to_the_particular(plan):
    budget = {
        "base": "mappo-thesis",
        "settings": {"width": 2, "epochs": 2, "clip": 2},
        "scenarios": {"spread": {"epochs": 3, "clip": 3}, "mmm2": {"width": 9}},
    }
    config = configs(
        plan(
            settings={"steps": 1, "width": 1},
            budgets={"small": budget},
            conditions={"ippo": {"settings": {"clip": 4}}},
        )
    )["ippo"]
    assert (config.actor, config.critic) == ("gru", "local")
    assert (config.steps, config.width, config.epochs, config.clip) == (1, 2, 3, 4)


def test_part_of_a_study_has_the_same_runs_and_the_whole_is_still_checked(plan):
    both = ["spread", "foraging"]
    whole, part = plan(scenarios=both), plan(scenarios=both, only="foraging")
    assert [run.folder for run in part.runs] == [whole.runs[1].folder]
    assert (whole.folder.name, part.folder.name) == (
        "my-study-default",
        "my-study-default-foraging",
    )
    with pytest.raises(ArenaError, match="--scenario: unknown scenario 'tag'"):
        plan(scenarios=both, only=["tag"])
    with pytest.raises(ArenaError, match="spred"):
        plan(scenarios=["spred", "foraging"], only="foraging")


def test_a_pool_is_found_from_the_studys_folder(plan, tmp_path):
    for seed, name in enumerate("ab"):
        graphs.network(tmp_path / "old" / f"{name}.onnx", "spread", seed=seed)
    (run,) = plan(settings={"pool": "old/*.onnx, scripted"}).runs
    assert list(run.plan.pool) == ["a", "b", "scripted"]
    (tmp_path / "old").rename(tmp_path / "new")
    assert plan(settings={"pool": "new/*.onnx, scripted"}).runs[0].folder == run.folder


def test_a_problem_under_one_budget_names_it(plan):
    with pytest.raises(ArenaError, match=r"with memory.*\(budget: paper\)$"):
        plan(budgets="thesis", conditions={"maddpg": None})


def test_more_runs_than_a_tournament_takes_are_refused_before_training(plan):
    with pytest.raises(ArenaError, match="2,001 runs on spread"):
        plan(seeds=2001)


def test_a_grid_names_each_combination(plan):
    grid = {"gamma": [0.5, 0.9], "targets": [["actions", "obs"], "obs,rewards"]}
    found = configs(plan(conditions={"am": {"algo": "mappo-am", "grid": grid}}))
    assert {name: (config.gamma, config.targets) for name, config in found.items()} == {
        "am-0.5-actions+obs": (0.5, ("actions", "obs")),
        "am-0.5-obs+rewards": (0.5, ("obs", "rewards")),
        "am-0.9-actions+obs": (0.9, ("actions", "obs")),
        "am-0.9-obs+rewards": (0.9, ("obs", "rewards")),
    }


def test_all_problems_are_reported_together(plan):
    with pytest.raises(ArenaError) as raised:
        plan(
            scenarios=["spred", "foraging", "navigation"],
            baseline="mapo",
            budgets={"a": {"scenarios": {"forging": {}}}, "b": {"settings": {"stepz": 1}}},
            conditions={
                "mappo": {"scenarios": "foraging", "settings": {"pool": "nobody"}},
                "iql": {"baseline": "mappo"},
                "ipo": None,
                "mappo-am": {"settings": {"targets": "rewards"}},
            },
        )
    hints = [f"Did you mean {word!r}" for word in ("spread", "mappo", "foraging", "steps", "ippo")]
    for words in [*hints, "continuous", "common reward", "not run on navigation", "'nobody'"]:
        assert words in str(raised.value)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"format": 2}, "Upgrade"),
        ({"budget": "paper"}, "no budget 'paper'"),
        ({"budgets": "theses"}, "Did you mean 'thesis'"),
        ({"seeds": 0}, "seeds"),
        ({"seeds": 10**12}, "seeds"),
        ({"scenarios": ["spread", "Spread"]}, "two are named"),
        ({"conditions": {"../up": {"algo": "mappo"}}}, "should match"),
        ({"conditions": {"mappo": {"grid": {"latent_size": [4, 8]}}}}, "no use of latent_size"),
        ({"conditions": {"mappo": {"grid": {"width": [8, 8]}}}}, "are named 'mappo-8'"),
        ({"conditions": {"mappo": {"grid": {key: [*range(99)] for key in "abcde"}}}}, "limit"),
    ],
)
def test_mistakes_are_named(plan, study, message):
    with pytest.raises(ArenaError, match=message):
        plan(**study)


def test_a_run_is_found_by_its_plan_even_if_an_older_release_named_it(plan):
    (run,) = plan().runs
    older = run.folder.with_name("mappo-seed0-00000000")
    write_plan(older, run.plan)
    stored = json.loads((older / "run.json").read_text())
    del stored["config"]["clip"]
    stored["config"]["prior_weight"] = 0.01  # it held the settings of parts that it did not use
    (older / "run.json").write_text(json.dumps(stored))
    assert plan(conditions={"renamed": {"algo": "mappo"}}).runs[0].folder == older
    assert plan(settings={"gamma": 0.5}).runs[0].folder not in (older, run.folder)


def test_the_manuals_example_is_a_valid_study(plan):
    page = (Path(__file__).parents[3] / "docs" / "studies.md").read_text()
    grid = plan(**yaml.safe_load(page.split("```yaml")[1].split("```")[0]))
    assert (len(grid.runs), list(configs(grid))) == (18, ["mappo", "latent-4", "latent-32"])
    assert all(f"`{name}`" in page for name in builtin_files("studies"))
