"""A user study on disk: its design, its partners' files, and what each participant did."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from arena.envs.code import changed_code
from arena.envs.rules import Engine, Horizon
from arena.errors import ArenaError, unknown_format
from arena.files import Record, at_home, read_yaml, validate, write_file, write_json
from arena.policies.base import Policy
from arena.policies.entrants import ZOO_PREFIX, Source, load_entrants, load_policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.scripted import script_or_random
from arena.scenario import Scenario, load_scenario, scenario_from_dict
from arena.view.play.boards import BoardResult, lengthened
from arena.view.play.person import Person
from arena.view.recording.lineup import fill_seats, find_seat

FORMAT = 1
DESIGN_FILE = "user-study.json"
MOST_PARTNERS = 12
SCALE = 7
"""Each question is answered from 1, strongly disagree, to this, strongly agree."""
ALLY_QUESTION = "This partner and I made a good team."
OPPONENT_QUESTION = "This opponent was hard to beat."

RecordT = TypeVar("RecordT", bound=Record)


class Partner(Record):
    name: str
    sha256: str | None
    """That of its file in the folder. None for one of the game's scripts, or `random`."""


class Design(Record):
    format: Literal[1] = 1
    scenario: dict[str, Any]
    engine: Engine
    code: dict[str, str] = Field(default_factory=dict)
    """The digests of the game's code, if it is not built in."""
    seat: int = Field(ge=0)
    partners: list[Partner] = Field(min_length=2, max_length=MOST_PARTNERS)
    boards: int = Field(ge=1, le=100)
    """With each partner."""
    practice: int = Field(ge=0, le=100)
    steps: Horizon | None
    questions: list[Annotated[str, Field(pattern=r"\S", max_length=200)]] = Field(max_length=10)
    seed: int = Field(ge=0, lt=2**31)


class PlayedBoard(BoardResult):
    seed: int
    steps: int


class Participant(Record):
    format: Literal[1] = 1
    number: int
    order: list[int]
    """The partners that they meet, as indices into the design's."""
    first_seed: int
    boards: list[PlayedBoard] = Field(default_factory=list)
    answers: list[list[Annotated[int, Field(ge=1, le=SCALE)]]] = Field(default_factory=list)
    """For each partner that they have finished with, in their `order`: one for each question."""

    @model_validator(mode="after")
    def _meets_each_once(self) -> Self:
        if sorted(self.order) != list(range(len(self.order))):
            raise ValueError("order must hold each partner once.")
        return self

    @property
    def finished(self) -> bool:
        return len(self.answers) == len(self.order)


def balanced_orders(partners: int, seed: int) -> list[tuple[int, ...]]:
    """A shuffled Williams design: each partner is equally often in each position, and equally
    often right after each other one. An odd number of partners needs twice as many orders."""
    turns = np.arange(partners)
    first = np.where(turns % 2, (turns + 1) // 2, -turns // 2)
    orders = (first + turns[:, None]) % partners
    orders = np.vstack([orders, orders[:, ::-1]]) if partners % 2 else orders
    random = np.random.default_rng(seed)
    return list(map(tuple, random.permutation(random.permutation(partners)[orders]).tolist()))


def seat_partner(scenario: Scenario, seat: int, partner: Policy) -> list[Policy]:
    """A policy for each seat. A partner is an ally if the person has any, or else the opponent.

    It is never both, since being good at one would then hide being good at the other.
    """
    sides = scenario.spec.sides
    taken: dict[int, Policy] = {seat: Person("you", scenario.spec, seat)}
    if has_allies(scenario, seat):
        others = np.flatnonzero(sides != sides[seat]).tolist()
        taken |= dict.fromkeys(others, script_or_random(scenario))
    return fill_seats(scenario, partner, taken)


def has_allies(scenario: Scenario, seat: int) -> bool:
    return bool((scenario.spec.sides == scenario.spec.sides[seat]).sum() > 1)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read(kind: type[RecordT], path: Path) -> RecordT:
    fields = read_yaml(path)
    if (version := fields.get("format", FORMAT)) != FORMAT:
        raise unknown_format(path, version)
    return validate(kind, fields, path)


class UserStudy:
    """A study's folder. Reading its results needs neither the game nor the partners."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = at_home(folder)
        self.design = _read(Design, self.folder / DESIGN_FILE)

    @classmethod
    def create(
        cls,
        folder: Path | str,
        scenario: Scenario,
        partners: Sequence[Source],
        seat: int | str = 0,
        boards: int = 2,
        practice: int = 1,
        steps: int | None = None,
        questions: Sequence[str] = (),
        seed: int = 0,
    ) -> Self:
        """Fix the design, and copy the partners, so that every participant meets the same ones."""
        if (folder := at_home(folder)).exists() and any(folder.iterdir()):
            raise ArenaError(f"{folder} is not empty. A new user study needs a folder of its own.")
        policies = load_entrants(scenario, partners)
        seat = find_seat(scenario.spec, seat, scenario.rules.guide)
        lengthened(scenario, steps)
        files = {n: policy for n, policy in enumerate(policies) if isinstance(policy, OnnxPolicy)}
        for index, policy in enumerate(policies):
            seat_partner(scenario, seat, policy)
            if index not in files and policy.name not in ("random", *scenario.rules.scripts):
                raise ArenaError(
                    f"Partner {policy.name!r} cannot be kept. Give an .onnx file, or a script "
                    "under its own name."
                )
        usual = ALLY_QUESTION if has_allies(scenario, seat) else OPPONENT_QUESTION
        fields = {
            "scenario": scenario.to_dict(),
            "engine": scenario.engine,
            "code": scenario.rules.code_digests(),
            "seat": seat,
            "partners": [
                Partner(
                    name=policy.name, sha256=_hash(files[index].data) if index in files else None
                )
                for index, policy in enumerate(policies)
            ],
            "boards": boards,
            "practice": practice,
            "steps": steps or scenario.rules.guide.steps,
            "questions": list(questions) or [usual],
            "seed": seed,
        }
        design = validate(Design, fields, "The user study")
        for index, policy in files.items():
            write_file(folder / "partners" / f"{index}.onnx", policy.data)
        write_json(folder / DESIGN_FILE, design)
        return cls(folder)

    def load(self, trust_code: bool = False) -> tuple[Scenario, list[Policy]]:
        """The game, and the partners as they were when the study was made."""
        design, policies = self.design, []
        scenario = scenario_from_dict(design.scenario, self.folder / DESIGN_FILE)
        scenario = load_scenario(scenario, design.engine, trust_code)
        if changed := changed_code(design.code, scenario.rules.code_digests()):
            raise ArenaError(
                f"The game has changed since this study began, in {', '.join(changed[:5])}. "
                "Restore it, or start a new study."
            )
        find_seat(scenario.spec, design.seat, scenario.rules.guide)
        for index, partner in enumerate(design.partners):
            path = self.folder / "partners" / f"{index}.onnx"
            if partner.sha256 and partner.sha256 != _hash(path.read_bytes()):
                raise ArenaError(f"{path} is not the {partner.name!r} that this study began with.")
            policy = load_policy(path if partner.sha256 else ZOO_PREFIX + partner.name, scenario)
            policy.name = partner.name
            policies.append(policy)
        return scenario, policies

    def folder_of(self, number: int) -> Path:
        return self.folder / "participants" / f"{number:03}"

    def participants(self) -> list[Participant]:
        found, design = [], self.design
        for path in sorted(self.folder.glob("participants/*/participant.json")):
            found.append(person := _read(Participant, path))
            if path.parent != self.folder_of(person.number):  # or it would be saved over another
                raise ArenaError(
                    f"{path} is that of participant {person.number}, but in another's folder. "
                    'If it is someone else, set its "number" to that of its folder.'
                )
            rated, size = len(person.answers), len(design.partners)
            if not (
                len(person.order) == size
                and all(len(answers) == len(design.questions) for answers in person.answers)
                and rated <= len(person.boards) / design.boards <= min(rated + 1, size)
            ):
                raise ArenaError(f"{path}: does not fit this study's design. Move it elsewhere.")
        return found

    def participant(self, number: int) -> Participant:
        """One who has begun and not finished."""
        for person in self.participants():
            if person.number == number and not person.finished:
                return person
        raise ArenaError(f"{self.folder} has no unfinished participant {number}.")

    def enrol(self) -> Participant:
        """A new participant, in the order that fewest have finished: drop-outs are replaced.

        One round of the orders shares its seeds, position by position. Every partner is therefore
        met on the same boards, and nobody plays a board twice.
        """
        design, earlier = self.design, self.participants()
        begun = Counter(tuple(person.order) for person in earlier)
        done = Counter(tuple(person.order) for person in earlier if person.finished)
        orders = balanced_orders(len(design.partners), design.seed)
        order = min(orders, key=lambda order: (done[order], begun[order]))
        seed = design.seed + design.practice + done[order] * len(order) * design.boards
        for number in count(1 + max((person.number for person in earlier), default=0)):
            try:  # making the folder claims the number, also against another window
                self.folder_of(number).mkdir(parents=True)
            except FileExistsError:
                continue
            break
        self.save(person := Participant(number=number, order=list(order), first_seed=seed))
        return person

    def save(self, person: Participant) -> None:
        write_json(self.folder_of(person.number) / "participant.json", person)
