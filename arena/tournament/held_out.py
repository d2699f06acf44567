"""`--panel strangers`: partners that ship with the zoo, and that none of its policies has met."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from arena.errors import ArenaError
from arena.files import Record, read_yaml, validate
from arena.policies.entrants import ZOO_PREFIX, Source
from arena.policies.zoo import policy_files, zoo_folders
from arena.scenario import Scenario

NAME = "strangers"
RESPONSES_FILE = "best.json"


class _Response(Record):
    digest: str
    """The partner's, so that a retrained one does not inherit the figure."""
    score: float
    """The best mean score known with it, as a cell of the cross-play matrix."""
    by: str


class _Responses(Record):
    format: Literal[1] = 1
    partners: dict[str, _Response]


def with_strangers(panel: Sequence[Source], scenario: Scenario) -> list[Source]:
    """`panel`, with the held-out partners' files in the place of their name."""
    names = (NAME, ZOO_PREFIX + NAME)
    rest = [source for source in panel if source not in names]
    if len(rest) == len(panel):
        return rest
    files = [file for folder in zoo_folders(scenario) for file in policy_files(folder / NAME)]
    if NAME in panel and policy_files(Path(NAME)):
        if not files and names[1] not in panel:
            return list(panel)
        raise ArenaError(
            f"{NAME!r} is both a folder of policies and the zoo's held-out partners. "
            f"Write ./{NAME} for the folder, or {names[1]} for the others."
        )
    if not files:
        raise ArenaError(
            f"The zoo has no held-out partners for {scenario.name!r}. "
            "Give --panel a folder of your own."
        )
    return [*rest, *files]


def best_responses(scenario: Scenario, digests: Iterable[str | None]) -> dict[str, float]:
    """The best known score with each of those partners that has one, by digest.

    Scores under other rules, such as a longer horizon, do not compare, so a variation has none.
    """
    files = [folder / NAME / RESPONSES_FILE for folder in zoo_folders(scenario, exact=True)]
    wanted = set(digests)
    return {
        response.digest: response.score
        for file in files
        if file.is_file()
        for response in validate(_Responses, read_yaml(file), file).partners.values()
        if response.digest in wanted
    }
