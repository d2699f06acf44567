"""What an entrant predicts of each partner, and what its latent holds about them."""

from collections.abc import Iterable, Iterator

import numpy as np

from arena.accuracy import AccuracyMeter, predicts
from arena.policies.base import Policy
from arena.probing.episodes import ENTRANT, SCRIPT, ProbeEpisodes
from arena.probing.findings import LatentMap, PartnerAccuracy, Share
from arena.rollout import Step
from arena.tournament.stats.intervals import margin_of

STRETCHES = 25
"""The most parts into which an episode's time is cut."""


class ProbeRecorder:
    """Gathers the entrant's predictions and latents while it plays as it is."""

    def __init__(self, policy: Policy, played: ProbeEpisodes) -> None:
        spec, self._episodes, self._policy = played.env.spec, played, policy
        self.starts = range(0, spec.horizon, -(-spec.horizon // STRETCHES))
        # For each partner: one meter for each stretch of time, and a last for all of it.
        self._meters = {
            name: [
                AccuracyMeter(spec, policy.name, policy.card.predictions) for _ in (*self.starts, 0)
            ]
            for name in (played.names if predicts(policy) else ())
        }
        self._sums: np.ndarray | None = None
        self._counts = np.zeros(len(played.seeds))

    def watch(self, steps: Iterable[Step], rows: np.ndarray) -> Iterator[Step]:
        held, lineups = self._episodes.held[rows], self._episodes.lineups[rows]
        for step in steps:
            own = step._replace(decisions=[d for d in step.decisions if d.policy == ENTRANT])
            for index, meters in enumerate(self._meters.values(), SCRIPT + 1):
                for meter in (meters[step.time // self.starts.step], meters[-1]):
                    list(meter.watch([own], held, lineups == index))
            for _, seats, outputs in own.decisions if "latent" in self._policy.explanations else ():
                latent = outputs["latent"].reshape(len(seats), -1)
                episodes = rows[step.episodes[seats // held.shape[1]]]
                if self._sums is None:
                    self._sums = np.zeros((len(self._counts), latent.shape[1]))
                np.add.at(self._sums, episodes, latent)
                np.add.at(self._counts, episodes, 1)
            yield step

    def accuracy(self) -> list[PartnerAccuracy]:
        return [
            PartnerAccuracy(
                partner=name, overall=overall, by_time=[m.result() for m in meters[:-1]]
            )
            for name, meters in self._meters.items()
            if (overall := meters[-1].result())
        ]

    def latent_map(self) -> LatentMap | None:
        partner, names = self._episodes.partner, self._episodes.names
        if self._sums is None or len(names) < 2:
            return None
        means = self._sums / np.maximum(self._counts, 1)[:, None]
        # Seats may have networks of their own, whose latents are not comparable.
        seats = np.unique(self._episodes.held, axis=0, return_inverse=True)[1].ravel()
        right = np.full(len(means), 1 / len(names))
        for seat in np.unique(seats):
            here = seats == seat
            means[here] -= means[here].mean(axis=0)
            if here.sum() >= 2 * len(names):  # or a partner has no other episode in this seat
                right[here] = _nearest_mean_is_own(means[here], partner[here])
        directions = np.linalg.svd(means, full_matrices=False)[2][:2]
        points = np.pad(means @ directions.T, ((0, 0), (0, 2 - len(directions))))
        return LatentMap(
            partners=[names[index] for index in partner],
            points=points.tolist(),
            identified=Share(value=right.mean(), margin=margin_of(right), chance=1 / len(names)),
        )


def _nearest_mean_is_own(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each point, its share in being nearest to the mean of the other points with its label."""
    members = labels[:, None] == np.arange(labels.max() + 1)
    counts = members.sum(axis=0)
    distances = np.column_stack(
        [np.linalg.norm(points - points[each].mean(axis=0), axis=1) for each in members.T]
    )
    distances[members] *= (counts / np.maximum(counts - 1, 1))[labels]  # leaves the point out
    nearest = np.isclose(distances, distances.min(axis=1, keepdims=True))
    return nearest[members] / nearest.sum(axis=1)
