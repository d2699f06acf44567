"""From a leaderboard's scores to its rows, and to everything that explains them."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.tournament import matchups
from arena.tournament.scoring import Scoresheet
from arena.tournament.stats import rating
from arena.tournament.stats.cells import DRAW, RETURN, WIN, partner_effects, ratio, weighted_rows
from arena.tournament.stats.intervals import RISK, ROUNDING, Evidence, margin
from arena.tournament.summary import Leaderboard, LeaderboardRow, Player, names_by_key

BINS = 40


def _listed(values: np.ndarray) -> Any:
    """Nested lists, with None for what is not a number."""
    return np.where(np.isfinite(values), values, None).tolist()  # type: ignore[call-overload]


def _ranking(
    evidence: Evidence, copies: np.ndarray, behaviours: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The rows' scores, ratings and ranks, and bounds on the leads that agree with them."""
    scores, matches = rating.level(evidence.scores)
    mu, sigma = rating.rate(matches)
    mu, shared = rating.ranks(scores, mu)
    # A pair is compared in the rounds that both played, and later ones can reverse their scores.
    lead_low = np.minimum(evidence.lead_low, np.subtract.outer(scores, scores))
    better = lead_low > ROUNDING * np.abs(scores).max()
    lowest = 1 + copies @ better
    ranks = np.maximum(1 + (shared < shared[:, None]) @ copies, lowest)
    place = rating.places(scores)
    ranks = np.where(place <= place[:, None], ranks, 0).max(axis=1)
    variances = np.array([own.var(ddof=min(len(own) - 1, 1)) for own in evidence.scores])
    rounds = np.array([len(own) for own in evidence.scores])
    return {
        "rank": ranks,
        "rank_low": lowest,
        "rank_high": ~better @ copies,
        "mu": mu,
        "sigma": sigma,
        "mean_score": scores,
        "margin": margin(variances, rounds),
        "paired_error": rating.paired_errors(evidence.scores, behaviours),
        "rounds": rounds,
    }, np.where(better, lead_low, lead_low.clip(max=0))


def _within(scores: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Fitted `scores`, all moved alike if some lie beyond every cell, which keeps their gaps."""
    below, above = np.nanmin(cells) - scores.min(), scores.max() - np.nanmax(cells)
    return scores + max(below, 0) - max(above, 0)


def _plain_means(sheet: Scoresheet, scores: np.ndarray) -> dict[str, np.ndarray]:
    """The rows' figures that are means of their cells."""
    schedule, cells = sheet.schedule, sheet.cells
    means, with_strangers = cells.mean(), cells.weights * schedule.strangers
    counted = with_strangers if schedule.sampling.basis == "strangers" else cells.weights
    alone = np.where(schedule.soloists, means.diagonal(), np.nan)
    together = weighted_rows(means, with_strangers)
    effects = partner_effects(means, with_strangers, schedule.behaviours)[:, : schedule.size].T
    plain = weighted_rows(means, cells.counts * (counted > 0))
    columns = {
        "adjusted": np.abs(scores - plain) > ROUNDING * np.nanmax(np.abs(means)),
        "seeds": sheet.seeds,
        "mean_return": weighted_rows(cells.mean(RETURN), counted),
        "self_play": alone,
        "cross_play": together,
        "self_play_gap": alone - together,
        "as_partner": weighted_rows(effects, schedule.entrant_weights[: schedule.size]),
    }
    for name, measure in (("win_rate", WIN), ("draw_rate", DRAW)):
        rates = weighted_rows(cells.mean(measure), counted)
        columns[name] = rates if schedule.seating.has_outcome else np.full_like(rates, np.nan)
    return columns


def _distributions(sample: np.ndarray, listed: list[int]) -> dict[str, Any]:
    sample = sample.reshape(len(sample), -1)
    edges = np.histogram_bin_edges(np.array([np.nanmin(sample), np.nanmax(sample)], float), BINS)
    return {
        "beats": rating.beats(sample)[np.ix_(listed, listed)].tolist(),
        "bin_edges": edges.tolist(),
        "histograms": [np.histogram(sample[index], edges)[0].tolist() for index in listed],
    }


def make_leaderboard(
    scenario: str,
    sheet: Scoresheet,
    evidence: Evidence,
    players: Mapping[str, Player],
    best_responses: Mapping[str, float],
) -> Leaderboard:
    """`players` are by name, and the best known score with each partner is by key."""
    schedule, seating, keys = sheet.schedule, sheet.schedule.seating, sheet.schedule.keys
    by_key, names = names_by_key(players.values()), defaultdict(list)
    called = [by_key[key] for key in keys]
    for name, key in sorted(seating.entrants.items()):
        names[key].append(name)
    copies = np.array([len(names[key]) for key in seating.players])
    columns, lead_low = _ranking(evidence, copies, schedule.behaviours)
    if schedule.sampling.basis == "strangers":
        columns["mean_score"] = _within(columns["mean_score"], sheet.cells.mean())
    columns |= _plain_means(sheet, columns["mean_score"])
    place = rating.places(columns["mean_score"])
    ranked = sorted(range(schedule.size), key=lambda index: (place[index], called[index]))
    order = ranked + sorted(range(schedule.size, len(keys)), key=called.__getitem__)
    panel = [index for index in order if schedule.partner_weights[index]]
    listed = [index for index in ranked for _ in names[keys[index]]]

    cells = sheet.cells.scores()
    met = schedule.strangers & (sheet.cells.weights > 0)
    worst = np.where(met, cells.values, np.inf)
    columns["worst_score"] = worst.min(axis=1)
    best = np.array([best_responses.get(key, np.nan) for key in keys])
    columns["share_of_best"] = weighted_rows(ratio(cells.values, best), schedule.partner_weights)
    found = matchups.clashes(sheet, order, called)
    if seating.adversarial:
        found = matchups.counters(sheet, order, called)
        weights, columns["nash_score"], columns["nash_rank"] = matchups.nash(sheet, copies)
        found["nash_weights"] = weights[panel].tolist()

    figures = {name: _listed(values) for name, values in columns.items()}
    has_allies = seating.sides.count(seating.sides[seating.stations[0][0]]) > 1
    standings = [
        LeaderboardRow(
            name=name,
            scenario=scenario,
            role=seating.role,
            worst_partner=called[worst[index].argmin()] if met[index].any() else None,
            on_panel=schedule.partner_weights[index] > 0,
            copies=tuple(other for other in names[keys[index]] if other != name),
            near_copies=tuple(
                called[other]
                for other in sorted(
                    np.flatnonzero(~schedule.strangers[index]), key=called.__getitem__
                )
                if other != index
            ),
            other_rules=players[name].other_rules,
            mute=players[name].team_shaped and has_allies and len(seating.stations[0]) == 1,
            **{field: values[index] for field, values in figures.items()},
        )
        for index in ranked
        for name in names[keys[index]]
    ]
    shown = np.ix_(listed, panel)
    return Leaderboard(
        seating=seating,
        sampling=schedule.sampling,
        standings=standings,
        stop=evidence.stop,
        tolerance=evidence.tolerance,
        open_pairs=int(evidence.open.sum()) // 2,
        panel=[called[index] for index in panel],
        panel_weights=schedule.partner_weights[panel].tolist(),
        best_responses=_listed(best[panel]) if best_responses else None,
        cross_play=_listed(cells.values[shown]),
        cross_play_margin=_listed(cells.margins(RISK)[shown]),
        lead_low=_listed(lead_low[np.ix_(listed, listed)]),
        **_distributions(sheet.sample, listed),
        **found,
    )
