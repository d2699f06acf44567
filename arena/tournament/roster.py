"""From a scenario and its entrants to seatings: identities, roles and the panel."""

import copy
import hashlib
import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from arena.accuracy import predicts
from arena.envs.code import digest_of
from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.policies.base import Policy
from arena.policies.entrants import Source, load_entrants, load_policy, other_rules
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.random import RandomPolicy
from arena.policies.scripted import script_name, script_or_random
from arena.rollout import rollout
from arena.scenario import Scenario
from arena.tournament.pairings import Seating
from arena.tournament.summary import Player, PlayerKind

PANEL_SIZE = 16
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


def _key(policy: Policy) -> str:
    """What results are stored under. Equal keys must mean equal play."""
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
    seatings: list[Seating]


def gather(scenario: Scenario, sources: Sequence[Source], panel: Sequence[Source]) -> Roster:
    """Load the entrants and the `panel`, which may name entrants, and seat them."""
    entrants = sorted(load_entrants(scenario, sources), key=_draw)
    if len(entrants) > MAX_ENTRANTS:
        raise ArenaError(f"{len(entrants):,} entrants are past the limit of {MAX_ENTRANTS:,}.")
    roster = Roster(scenario, _game(scenario), {}, {}, [])
    names = [_admit(roster, policy, entered=True) for policy in entrants]

    known, outsiders = [], []
    for source in panel:
        entered = not isinstance(source, str) and any(source is each for each in sources)
        name = load_policy(source, scenario).name if entered else source
        if isinstance(name, str) and name in names:
            known.append(roster.players[name])
        else:
            outsiders.append(source)
    for policy in load_entrants(scenario, outsiders) if outsiders else ():
        known.append(roster.players[_admit(roster, policy)])
    known.sort(key=lambda player: _draw(roster.policies[player.key]))
    roster.seatings = list(_seatings(roster, [roster.players[name] for name in names], known))
    return roster


def _admit(roster: Roster, policy: Policy, entered: bool = False) -> str:
    """Add a player, and return its name. One that shares an entrant's name is told apart."""
    key, name = _key(policy), storable(policy.name)
    while name in roster.players and roster.players[name].key != key:
        name += " (panel)"
    if name != policy.name:
        policy = copy.copy(policy)
        policy.name = name
    roster.policies.setdefault(key, policy)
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


def _stations(spec: Spec, seats: Sequence[int], whole_side: bool) -> tuple[tuple[int, ...], ...]:
    if not whole_side:
        return tuple((seat,) for seat in seats)
    sides = sorted({spec.seats[seat].side for seat in seats})
    return tuple(tuple(seat for seat in seats if spec.seats[seat].side == side) for side in sides)


def _seatings(roster: Roster, entrants: list[Player], panel: list[Player]) -> Iterator[Seating]:
    spec = roster.scenario.spec
    roles = set(spec.open_roles)
    for entrant in entrants:  # one that fits only a scripted role opens it to all
        if spec.open_roles.keys().isdisjoint(entrant.roles):
            roles.update(entrant.roles)
    contested = [index for index, seat in enumerate(spec.seats) if seat.role in roles]
    adversarial = len(set(spec.sides[contested])) > 1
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
        stations = _stations(spec, seats, adversarial)
        rest = [seat for seat in contested if any(seat not in station for station in stations)]
        members = list(dict.fromkeys(player.key for player in fitting(panel or entrants, rest)))
        if panel and not members:
            raise ArenaError(
                f"No member of the panel can play the seats beside the role {role!r}. "
                "Add one that can, such as `random`."
            )
        size = 1 if not rest else len(members) if panel else PANEL_SIZE
        yield Seating(
            role=role,
            stations=stations,
            sides=tuple(spec.sides.tolist()),
            scripted={
                seat: substitute() for seat in range(len(spec.seats)) if seat not in contested
            },
            duel=spec.mirrored,
            adversarial=adversarial,
            common_reward=spec.common_reward,
            has_outcome=spec.has_outcome,
            entrants={rival.name: rival.key for rival in rivals},
            panel=tuple(members[:size] or [substitute()]),
            soloists=tuple(player.key for player in fitting(rivals, contested)),
        )
    if unplaced:
        raise ArenaError(f"A duel needs a whole army, which {sorted(unplaced)} cannot play.")
