"""From a scenario and its entrants to who plays for each leaderboard, and with whom."""

import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from arena.accuracy import predicts
from arena.envs.code import digest_of
from arena.errors import ArenaError
from arena.files import exists
from arena.policies.base import Policy
from arena.policies.entrants import Source, load_entrants, load_policy, other_rules, renamed
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.random import RandomPolicy
from arena.policies.scripted import script_name, script_or_random
from arena.rollout import rollout
from arena.scenario import Scenario
from arena.tournament.held_out import best_responses, with_strangers
from arena.tournament.pairings import Seating
from arena.tournament.schedule import Sampling
from arena.tournament.store import FILE_NAME, Store
from arena.tournament.summary import Player, PlayerKind
from arena.tournament.weights import make_samplings

MAX_ENTRANTS = 2000
SAMPLE_EPISODES = 4


def storable(text: str) -> str:
    """A file's name may hold bytes that are no text. They are spelt out."""
    return text.encode(errors="backslashreplace").decode()


def _kind(policy: Policy) -> PlayerKind:
    if isinstance(policy, OnnxPolicy):
        return "file"
    if type(policy) is RandomPolicy:
        return "random"
    return "scripted" if script_name(policy) else "object"


def _digest(policy: Policy) -> str | None:
    """A user's subclass inherits its parent's digest, but need not play like it."""
    own = "digest" in vars(policy) or "digest" in vars(type(policy))
    return policy.digest if own or _kind(policy) != "object" else None


def _draw(policy: Policy) -> tuple[str, str]:
    """A place in an order that has nothing to do with skill or with the order of entry."""
    return hashlib.sha256((_digest(policy) or policy.name).encode()).hexdigest(), policy.name


class FileKeys:
    """Gives policy files their keys, minding the files that the results in `folder` hold."""

    def __init__(self, folder: Path | None) -> None:
        self._store = Store(folder, create=True) if folder and exists(folder / FILE_NAME) else None
        self._given: dict[str, bytes] = {}

    def __call__(self, policy: OnnxPolicy) -> str:
        key = policy.storage_key(self._held)
        self._given.setdefault(key, policy.data)
        return key

    def _held(self, key: str) -> bytes | None:
        return self._given.get(key) or (self._store.model(key) if self._store else None)


def _key(policy: Policy, file_keys: FileKeys) -> str:
    """What results are stored under. Equal keys must mean equal play."""
    if isinstance(policy, OnnxPolicy):
        return file_keys(policy)
    script = script_name(policy)
    if script and type(policy).__module__.startswith("arena."):
        return f"{script}-{version('marl-arena')}"  # a later release may play better
    if digest := _digest(policy):
        return f"{script}-{digest}" if script else digest  # a game's scripts may share a class
    return f"object-{secrets.token_hex(16)}"


def _game(scenario: Scenario) -> str:
    """The code of a game that is not built in can change under the same rules, so it counts.

    So does a sample of play, for what reading the code cannot see.
    """
    game, env = f"{scenario.fingerprint}/{scenario.engine}", scenario.make_env()
    if code := scenario.rules.code_digests():
        game += f"/{digest_of(json.dumps(code, sort_keys=True).encode())}"
    if not (code or env.is_adapter):
        return game
    sample = hashlib.sha256()
    for step in rollout(env, [RandomPolicy(env.spec)], 0, range(SAMPLE_EPISODES)):
        sample.update(step.after.obs.tobytes() + step.feedback.rewards.tobytes())
    return f"{game}/{sample.hexdigest()[:16]}"


@dataclass
class Roster:
    """Everyone who plays in one scenario, checked against it."""

    scenario: Scenario
    game: str
    """What its episodes are stored under."""
    players: dict[str, Player]
    """By name."""
    policies: dict[str, Policy]
    """By key."""
    file_keys: FileKeys
    leaderboards: list[tuple[Seating, Sampling]] = field(default_factory=list)
    best_responses: dict[str, float] = field(default_factory=dict)
    """The best known score with some of the partners, by key."""


def gather(
    scenario: Scenario,
    sources: Sequence[Source],
    panel: Sequence[Source],
    groups: Mapping[str, str],
    file_keys: FileKeys,
) -> Roster:
    """Load the entrants and the `panel`, which may name entrants, and seat them."""
    entrants = sorted(load_entrants(scenario, sources), key=_draw)
    if len(entrants) > MAX_ENTRANTS:
        raise ArenaError(f"{len(entrants):,} entrants are past the limit of {MAX_ENTRANTS:,}.")
    roster = Roster(scenario, _game(scenario), {}, {}, file_keys)
    names = [_admit(roster, policy, entered=True) for policy in entrants]

    known, outsiders = [], []
    for source in with_strangers(panel, scenario):
        entered = not isinstance(source, str) and any(source is each for each in sources)
        name = load_policy(source, scenario).name if entered else source
        if isinstance(name, str) and name in names:
            known.append(roster.players[name])
        else:
            outsiders.append(source)
    for policy in load_entrants(scenario, outsiders) if outsiders else ():
        known.append(roster.players[_admit(roster, policy)])
    known.sort(key=lambda player: _draw(roster.policies[player.key]))
    seatings = list(_seatings(roster, [roster.players[name] for name in names], known))
    samplings = make_samplings(
        scenario, roster.policies, seatings, _grouped(roster, groups), bool(known)
    )
    roster.leaderboards = list(zip(seatings, samplings, strict=True))
    digests = {player.key: _digest(roster.policies[player.key]) for player in known}
    best = best_responses(scenario, digests.values()) if known else {}
    roster.best_responses = {key: best[digest] for key, digest in digests.items() if digest in best}
    _mark_training_partners(roster)
    return roster


def _mark_training_partners(roster: Roster) -> None:
    """A card knows a file by its digest. Scripts and Python code have only their names."""
    known = defaultdict(list)
    for player in roster.players.values():
        digest = roster.policies[player.key].digest
        known[_identity(player.script or player.name, digest)].append(player.name)
    for name, player in roster.players.items():
        met = roster.policies[player.key].card.trained_with
        labels = {_identity(*each) for each in met.items()}
        if partners := sorted(other for label in labels for other in known.get(label, ())):
            roster.players[name] = player.model_copy(update={"trained_with": tuple(partners)})


def _identity(name: str, digest: str | None) -> str:
    """A co-player's digest, or its name where the digest does not tell it from others."""
    return name if digest is None or digest == "scripted" else digest


def _grouped(roster: Roster, groups: Mapping[str, str]) -> list[tuple[str, str]]:
    """The group and the key of each entrant that has a group."""
    for name, group in groups.items():
        if storable(name) not in roster.players:
            raise ArenaError(f"In the group {group!r}, write the folder {name!r} as ./{name}")
    return [(group, roster.players[storable(name)].key) for name, group in groups.items()]


def _admit(roster: Roster, policy: Policy, entered: bool = False) -> str:
    """Add a player, and return its name. One that shares an entrant's name is told apart."""
    key, name = _key(policy, roster.file_keys), storable(policy.name)
    while name in roster.players and roster.players[name].key != key:
        name += " (panel)"
    roster.policies.setdefault(key, renamed(policy, name))
    player = Player(
        name=name,
        key=key,
        kind=_kind(policy),
        script=script_name(policy),
        entered=entered,
        roles=tuple(policy.roles(roster.scenario.spec)),
        other_rules=other_rules(policy, roster.scenario),
        team_shaped=policy.team_shaped,
        predicts=predicts(policy),
        **policy.card.model_dump(include={"algorithm", "seed", "steps", "greedy"}),
    )
    return roster.players.setdefault(name, player).name


def _seatings(roster: Roster, entrants: list[Player], panel: list[Player]) -> Iterator[Seating]:
    spec = roster.scenario.spec
    roles = set(spec.open_roles)
    for entrant in entrants:  # one that fits only a scripted role opens it to all
        if spec.open_roles.keys().isdisjoint(entrant.roles):
            roles.update(entrant.roles)
    contested = [index for index, seat in enumerate(spec.seats) if seat.role in roles]
    adversarial = spec.adversarial(contested)
    posts = {role: seats for role, seats in spec.roles.items() if role in roles}
    if spec.mirrored and len(posts) > 1:
        posts = {"army": contested}

    def fitting(players: list[Player], seats: Sequence[int]) -> list[Player]:
        needed = {spec.seats[seat].role for seat in seats}
        return [player for player in players if needed.issubset(player.roles)]

    def substitute() -> str:
        return roster.players[_admit(roster, script_or_random(roster.scenario))].key

    unplaced = {entrant.name for entrant in entrants}
    for role, seats in posts.items():
        if not (rivals := fitting(entrants, seats)):
            continue
        unplaced -= {rival.name for rival in rivals}
        stations = spec.stations(seats, adversarial)
        rest = [seat for seat in contested if any(seat not in station for station in stations)]
        members = list(dict.fromkeys(player.key for player in fitting(panel or entrants, rest)))
        if panel and not members:
            raise ArenaError(
                f"No member of the panel can play the seats beside the role {role!r}. "
                "Add one that can, such as `random`."
            )
        yield Seating(
            role=role,
            stations=stations,
            sides=tuple(spec.sides.tolist()),
            scripted={
                seat: substitute() for seat in range(len(spec.seats)) if seat not in contested
            },
            duel=spec.duel,
            adversarial=adversarial,
            common_reward=spec.common_reward,
            has_outcome=spec.has_outcome,
            entrants={rival.name: rival.key for rival in rivals},
            panel=tuple((members if rest else members[:1]) or [substitute()]),
            soloists=tuple(player.key for player in fitting(rivals, contested)),
        )
    if unplaced:
        raise ArenaError(f"A duel needs a whole army, which {sorted(unplaced)} cannot play.")
