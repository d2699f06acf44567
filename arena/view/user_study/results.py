"""How people did with each partner. The sampling unit is the person, not the board."""

from typing import Any, NamedTuple

import numpy as np

from arena.tournament.stats.intervals import margin_of, race
from arena.tournament.stats.rating import places
from arena.view.user_study.folder import Design, Participant


class MeanOverPeople(NamedTuple):
    mean: float
    margin: float
    """Half the width of its 95% t interval over people. Infinite for one person."""


class PartnerResult(NamedTuple):
    name: str
    rank: int
    """By people's mean score."""
    rank_range: tuple[int, int]
    """The ranks still possible, from 95% intervals on all the paired differences at once."""
    score: MeanOverPeople
    answers: list[MeanOverPeople]


def _estimate(values: np.ndarray) -> MeanOverPeople:
    return MeanOverPeople(float(values.mean()), margin_of(values))


def rank_partners(design: Design, people: list[Participant]) -> list[PartnerResult]:
    """The partners, best first. `people` must all have finished, and there must be one."""
    count = len(design.partners)
    scores = np.empty((count, len(people)))
    answers = np.empty((count, len(design.questions), len(people)))
    for column, person in enumerate(people):
        played = np.reshape([board.score for board in person.boards], (count, design.boards))
        scores[person.order, column] = played.mean(axis=1)
        answers[person.order, :, column] = person.answers
    better = race(count, lambda *_: list(scores.copy()), 0, seeds=len(people)).better
    place = places(scores.mean(axis=1))
    results = [
        PartnerResult(
            partner.name,
            1 + int((place < place[index]).sum()),
            (1 + int(better[:, index].sum()), count - int(better[index].sum())),
            _estimate(scores[index]),
            list(map(_estimate, answers[index])),
        )
        for index, partner in enumerate(design.partners)
    ]
    return sorted(results, key=lambda result: result.rank)


def partner_records(results: list[PartnerResult], people: int) -> list[dict[str, Any]]:
    """A row for each partner, for a CSV file."""
    records = []
    for result in results:
        best, worst = result.rank_range
        record: dict[str, Any] = {"partner": result.name, "people": people, "rank": result.rank}
        record |= {"best_rank": best, "worst_rank": worst}
        answers = {f"answer_{number}": answer for number, answer in enumerate(result.answers, 1)}
        for name, (mean, half) in ({"score": result.score} | answers).items():
            record |= {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}
        records.append(record)
    return records


def board_records(design: Design, people: list[Participant]) -> list[dict[str, Any]]:
    """A row for each board that anyone played, with their answers about its partner."""
    records = []
    for person in people:
        for index, board in enumerate(person.boards):
            position, turn = divmod(index, design.boards)
            answered = position < len(person.answers)
            answers = person.answers[position] if answered else [""] * len(design.questions)
            records.append(
                {
                    "participant": person.number,
                    "finished": person.finished,
                    "position": position + 1,
                    "partner": design.partners[person.order[position]].name,
                    "board": turn + 1,
                    "seed": board.seed,
                    "steps": board.steps,
                    "score": board.score,
                    "outcome": board.outcome,
                }
                | {f"answer_{number}": answer for number, answer in enumerate(answers, 1)}
            )
    return records
