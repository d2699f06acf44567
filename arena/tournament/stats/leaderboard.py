"""From a seating's stored episodes to its leaderboard, and everything that explains it."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache, partial
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from arena.tournament.pairings import Fetch, Seating
from arena.tournament.stats import rating
from arena.tournament.stats.intervals import RISK, Evidence, margin
from arena.tournament.summary import Leaderboard, LeaderboardRow, Matrix, Player

SAMPLE_SEEDS = 512
"""Histograms and board-by-board comparisons use this many seeds with each member of the panel."""
BINS = 40


class _Row(NamedTuple):
    """One player's means with each of its partners, by key."""

    scores: dict[str, float]
    margins: dict[str, float]
    returns: dict[str, float]
    wins: dict[str, float]
    draws: dict[str, float]
    sample: np.ndarray
    """float32 [seeds, boards]: single episodes' scores."""
    strangers: int = 0
    """The members of the panel other than itself."""
    with_strangers: float = 0
    """The sum of its scores with them."""


def names_by_key(players: Mapping[str, Player]) -> dict[str, str]:
    """What to call each key: the first of its entrants' names."""
    ordered = sorted(players.values(), key=lambda each: (not each.entered, each.name))
    return {player.key: player.name for player in reversed(ordered)}


def _read_row(seating: Seating, fetch: Fetch, player: str, seeds: range, luck: rating.Luck) -> _Row:
    row, sample = _Row({}, {}, {}, {}, {}, np.empty(0)), []
    fetch = lru_cache(maxsize=2)(fetch)  # most cells are one chunk for each side, read just once
    for partner in seating.partners(player):
        cell = partial(seating.cell, fetch, player, partner, seeds)
        row.returns[partner] = luck.mean(cell(lambda boards: boards.returns))
        if seating.has_outcome:
            wins = luck.mean(cell(lambda boards: boards.outcomes == 1))
            draws = luck.mean(cell(lambda boards: boards.outcomes == 0.5))
            row.wins[partner], row.draws[partner] = min(max(wins, 0), 1), min(max(draws, 0), 1)
        scores = cell()
        row.scores[partner], row.margins[partner] = luck.mean(scores), _margin(scores)
        if partner in seating.panel:
            sides = seating.boards(fetch, player, partner, seeds[:SAMPLE_SEEDS])
            sample += [boards.scores.astype(np.float32) for boards in sides]
    met = [row.scores[partner] for partner in seating.panel if partner != player]
    return row._replace(
        sample=np.stack(sample, axis=1), strangers=len(met), with_strangers=sum(met)
    )


def _margin(values: np.ndarray, risk: float = RISK) -> float:
    return float(margin(values.var(ddof=min(len(values) - 1, 1)), len(values), risk))


def _paired_errors(scores: list[np.ndarray]) -> list[float]:
    """The standard error of each player's mean, without the luck that it shares with the others.

    They are scaled so that, for two players, the squares add up to the difference's variance.
    """
    errors = [0.0] * len(scores)
    for seen in set(map(len, scores)):
        present = [own[:seen] for own in scores if len(own) >= seen]
        if (count := len(present)) > 1 and seen > 1:
            usual = sum(present) / count
            for player, own in enumerate(scores):
                if len(own) == seen:
                    errors[player] = np.sqrt((own - usual).var(ddof=1) / seen * count / (count - 1))
    return errors


def _bound(value: float) -> float | None:
    return value if abs(value) < np.inf else None


def _bounds(values: np.ndarray) -> Matrix:
    return np.where(np.isfinite(values), values, None).tolist()  # type: ignore[call-overload]


def _beats(rows: list[_Row]) -> np.ndarray:
    """[M, M]: the share of shared boards on which a row outscores a column."""
    beats = np.full((len(rows), len(rows)), 0.5)
    for first, second in combinations(range(len(rows)), 2):
        shared = min(len(rows[first].sample), len(rows[second].sample))
        own, other = rows[first].sample[:shared], rows[second].sample[:shared]
        lead = (np.count_nonzero(own > other) - np.count_nonzero(own < other)) / own.size / 2
        beats[first, second], beats[second, first] = 0.5 + lead, 0.5 - lead
    return beats


def _partnership(seating: Seating, player: str, rows: dict[str, _Row]) -> dict[str, Any]:
    """The fields of a standing that compare its partners."""
    scores = rows[player].scores
    others = [partner for partner in seating.panel if partner != player]
    alone = scores[player] if player in seating.soloists else None
    together = fmean(scores[partner] for partner in others) if others else None
    on_panel = player in seating.panel
    effects = [
        row.scores[player] - (row.with_strangers - row.scores[player]) / (row.strangers - 1)
        for key, row in rows.items()
        if key != player and on_panel and row.strangers > 1
    ]
    worst = min(others, key=scores.__getitem__, default=None)
    return {
        "self_play": alone,
        "cross_play": together,
        "self_play_gap": None if alone is None or together is None else alone - together,
        "as_partner": fmean(effects) if effects else None,
        "worst_partner": worst,
        "worst_score": None if worst is None else scores[worst],
    }


def _head_to_head(seating: Seating, fetch: Fetch, seeds: dict[str, range]) -> list[tuple[str, ...]]:
    """The cycles among the panel. A beats B if it scores more against B than B does against it."""
    from arena.tournament.stats.nash import cycles

    members = [key for key in seating.panel if key in seeds]
    pairs = list(combinations(range(len(members)), 2))
    wins = np.zeros((len(members), len(members)), bool)
    for first, second in pairs:
        one, other = members[first], members[second]
        shared = min(seeds[one], seeds[other], key=len)
        lead = seating.cell(fetch, one, other, shared) - seating.cell(fetch, other, one, shared)
        doubt = _margin(lead, RISK / len(pairs))
        wins[first, second], wins[second, first] = lead.mean() > doubt, lead.mean() < -doubt
    return [tuple(members[index] for index in cycle) for cycle in cycles(wins)]


def analyse(
    seating: Seating,
    evidence: Evidence,
    fetch: Fetch,
    first_seed: int,
    players: Mapping[str, Player],
) -> Leaderboard:
    keys, called = seating.players, names_by_key(players)
    seeds = {
        key: range(first_seed, first_seed + len(scores))
        for key, scores in zip(keys, evidence.scores, strict=True)
    }
    lucks, rounds = rating.level(evidence.scores)
    rows = {
        key: _read_row(seating, fetch, key, seeds[key], luck)
        for key, luck in zip(keys, lucks, strict=True)
    }
    means = np.array([fmean(row.scores[key] for key in seating.panel) for row in rows.values()])
    mu, sigma = rating.rate(rounds)
    better, errors = evidence.better, _paired_errors(evidence.scores)
    ranked = rating.order(mu, means, better)
    places = {keys[index]: place for place, index in enumerate(ranked)}
    panel = sorted(seating.panel, key=lambda key: (places.get(key, len(keys)), called[key]))
    matrix = np.array([[row.scores[key] for key in panel] for row in rows.values()])
    copies = np.array(list(Counter(seating.entrants.values()).values()))

    nash: list[dict[str, Any]] = [{} for _ in keys]
    sided: dict[str, Any] = {}
    if seating.adversarial:
        from arena.tournament.stats.nash import hardest_mixture, nash_ranks  # loads scipy.optimize

        weights = hardest_mixture(matrix)
        nash_scores = matrix @ weights
        ranks = nash_ranks(nash_scores.repeat(copies), np.ptp(matrix))[copies.cumsum() - 1]
        nash = [
            {"nash_score": score, "nash_rank": int(rank)}
            for score, rank in zip(nash_scores, ranks, strict=True)
        ]
        loops = _head_to_head(seating, fetch, seeds)
        sided = {
            "nash_weights": weights.tolist(),
            "cycles": [[called[key] for key in loop] for loop in loops],
        }

    standings: list[LeaderboardRow] = []
    listed: list[int] = []
    has_allies = seating.sides.count(seating.sides[seating.stations[0][0]]) > 1
    for index in ranked:
        key, row, rank = keys[index], rows[keys[index]], len(standings) + 1
        names = sorted(name for name, own in seating.entrants.items() if own == key)
        partnership = _partnership(seating, key, rows)
        partnership["worst_partner"] = called.get(partnership["worst_partner"])
        wins, draws = (
            fmean(values[partner] for partner in seating.panel) if values else None
            for values in (row.wins, row.draws)
        )
        for name in names:
            listed.append(index)
            standing = LeaderboardRow(
                name=name,
                role=seating.role,
                rank=rank,
                rank_low=1 + int(copies[better[:, index]].sum()),
                rank_high=int(copies[~better[index]].sum()),
                mu=mu[index],
                sigma=sigma[index],
                mean_score=means[index],
                margin=_bound(_margin(evidence.scores[index])),
                paired_error=errors[index],
                seeds=len(seeds[key]),
                mean_return=fmean(row.returns[partner] for partner in seating.panel),
                win_rate=wins,
                draw_rate=draws,
                on_panel=key in seating.panel,
                copies=tuple(other for other in names if other != name),
                other_rules=players[name].other_rules,
                mute=players[name].team_shaped and has_allies and len(seating.stations[0]) == 1,
                **partnership,
                **nash[index],
            )
            standings.append(standing)

    in_order = [rows[keys[index]] for index in listed]
    extremes = [bound(row.sample) for row in in_order for bound in (np.min, np.max)]
    edges = np.histogram_bin_edges(np.array(extremes, np.float64), BINS)
    return Leaderboard(
        seating=seating,
        standings=standings,
        stop=evidence.stop,
        tolerance=evidence.tolerance,
        open_pairs=int(evidence.open.sum()) // 2,
        panel=[called[key] for key in panel],
        cross_play=matrix[listed].tolist(),
        cross_play_margin=[[_bound(row.margins[key]) for key in panel] for row in in_order],
        lead_low=_bounds(evidence.lead_low[np.ix_(listed, listed)]),
        beats=_beats(list(rows.values()))[np.ix_(listed, listed)].tolist(),
        bin_edges=edges.tolist(),
        histograms=[np.histogram(row.sample, edges)[0].tolist() for row in in_order],
        **sided,
    )
