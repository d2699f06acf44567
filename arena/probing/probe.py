"""Playing one entrant with many partners, as it is and with parts of it taken away."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import Field

from arena.beliefs import check_beliefs
from arena.envs.rules import Engine
from arena.errors import ArenaError
from arena.files import Record, validate
from arena.policies.base import Inputs, Policy
from arena.policies.entrants import Source, load_entrants, load_policy
from arena.policies.inputs import first_inputs
from arena.policies.random import RandomPolicy
from arena.probing.attention import HiddenEntity, Target
from arena.probing.episodes import ENTRANT, SCRIPT, ProbeEpisodes
from arena.probing.findings import Ablation, ProbeFindings, Share
from arena.probing.latent import Change, ChangedLatent, UntestableLatent
from arena.probing.recorder import ProbeRecorder
from arena.scenario import Scenario, load_scenario
from arena.terminal import make_progress
from arena.tournament.settings import FirstSeed
from arena.tournament.stats.intervals import margin_of


class _Request(Record):
    episodes: int = Field(ge=2, le=100_000, strict=True)
    seed: FirstSeed


def probe(
    scenario: Scenario | Path | str,
    entrant: Source,
    partners: Iterable[Source] | Source | None = None,
    *,
    episodes: int = 100,
    seed: int = 0,
    engine: Engine | None = None,
    trust_code: bool = False,
    progress: bool = False,
) -> ProbeFindings:
    """Test whether a policy uses its latent and its attention, and whether its predictions hold.

    Args:
        scenario: A built-in name, a scenario file or another package's id.
        entrant: The policy to test. It must give a latent, predictions or attention.
        partners: Who takes the other seats. By default, the zoo, `random` and `scripted`.
        episodes: How many to play with each partner, for each test.
        seed: The first episode's seed.
        engine: `kernel` or `reference`.
        trust_code: Whether the scenario may run the Python code that it names.
        progress: Whether to show a progress bar.

    Returns:
        The result of each test that applies to the entrant.

    Raises:
        ArenaError: If a policy does not fit the scenario, or the entrant has nothing to test.
    """
    request = validate(_Request, {"episodes": episodes, "seed": seed}, "probe")
    game = load_scenario(scenario, engine, trust_code)
    policy, spec = load_policy(entrant, game), game.spec
    if not {"latent", "predicted_actions", "attention"} & set(policy.explanations):
        raise ArenaError(
            f"Entrant {policy.name!r} gives no latent, predictions or attention, so there is "
            "nothing to probe. `arena evaluate` measures its return."
        )
    played = ProbeEpisodes(game, policy, load_entrants(game, partners), **dict(request))
    latents, notes = _changed_latents(policy, played)
    hidden = {}
    if "attention" in policy.explanations and all(seat.layout for seat in spec.seats):
        hidden = {target: HiddenEntity(policy, spec, target) for target in get_args(Target)}

    with make_progress(progress) as bar:
        task = bar.add_task(f"Probing {policy.name}", total=2 + len(latents) + len(hidden))
        recorder = ProbeRecorder(policy, played)
        own = played.returns(policy, recorder.watch)

        def ablate(name: str, changed: Policy) -> Ablation:
            bar.advance(task)
            change = played.returns(changed) - own
            mean, margin = change.mean(), margin_of(change)
            return Ablation(name=name, mean_return=own.mean() + mean, change=mean, margin=margin)

        findings = ProbeFindings(
            scenario=game.name,
            entrant=policy.name,
            partners=played.names,
            episodes=request.episodes,
            seed=request.seed,
            mean_return=own.mean(),
            random_return=ablate("random", RandomPolicy(spec)).mean_return,
            latent=[ablate(*each) for each in latents.items()],
            attention=[ablate(*each) for each in hidden.items()],
            steps=list(recorder.starts),
            accuracy=recorder.accuracy(),
            latent_map=recorder.latent_map(),
            beliefs=_beliefs(policy, played)
            if hidden and "beliefs" in policy.explanations
            else None,
            notes=notes,
        )
        bar.advance(task)
    return findings


def _changed_latents(policy: Policy, played: ProbeEpisodes) -> tuple[dict[str, Policy], list[str]]:
    """The entrant under each change to its latent, or a note on why there are none."""
    if "latent" not in policy.explanations:
        return {}, []
    everyone, _ = first_inputs(played.env)
    sample = Inputs._make(part[played.fits] for part in everyone)
    try:
        return {change: ChangedLatent(policy, change, sample) for change in get_args(Change)}, []
    except UntestableLatent as reason:
        return {}, [f"The return with another latent was not measured, as {reason}."]


def _beliefs(policy: Policy, played: ProbeEpisodes) -> Share | None:
    """In self-play, since only then is the other agent's attention known."""
    sums = np.zeros((3, len(played.seeds)))
    for rows in played.batches():
        lineup = np.where(played.fits, ENTRANT, SCRIPT)
        for step in played.play(policy, lineup, rows, {"attention", "beliefs", "slots"}):
            slots, beliefs = step.before.slots, step.output("beliefs")
            if slots is None or beliefs is None or (attention := step.output("attention")) is None:
                continue
            for seat in np.flatnonzero(played.fits).tolist():
                truth, right, odds = check_beliefs(slots, attention, beliefs[:, seat], seat)
                checked = truth >= 0
                sums[:, rows[step.episodes]] += np.sum([checked, right, odds * checked], axis=2)
    counts, true, chance = sums[:, sums[0] > 0]
    if len(counts) < 2:
        return None
    shares = true / counts
    return Share(value=shares.mean(), margin=margin_of(shares), chance=(chance / counts).mean())
