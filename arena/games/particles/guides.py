"""What a person is told before a particle game."""

from arena.envs.guide import Guide, RoleGuide
from arena.games.particles.parameters import ParticleParameters, SpreadParameters

_SLIDING = "You slide: a key pushes you, and you drift on for a moment after it."
_USUAL_HORIZON = ParticleParameters().horizon


def _guide(
    rules: ParticleParameters, roles: dict[str, RoleGuide], steps: int, *notes: str
) -> Guide:
    """The usual horizon lasts a few seconds, so a person gets `steps`. A chosen one is kept."""
    longer = steps if rules.horizon == _USUAL_HORIZON else None
    return Guide(roles, (*notes, _SLIDING), pace=5, waits=False, steps=longer)


def spread(rules: SpreadParameters) -> Guide:
    role = RoleGuide(
        "agent",
        "Put one agent on every landmark. Take the one that the others leave to you.",
        "In each step everyone loses points for how far each landmark is from its nearest agent. "
        f"A bump into another agent costs you {rules.local_ratio:g} more. Zero is perfect.",
    )
    return _guide(rules, {"agent": role}, 100)


def tag(rules: ParticleParameters) -> Guide:
    chaser = RoleGuide(
        "chaser",
        "Touch the runner as often as you can. It is faster than you, so close in from all sides.",
        "Every chaser gains 10 in each step in which a chaser touches the runner.",
    )
    runner = RoleGuide(
        "runner",
        "Keep away from the chasers, and stay inside the dashed boundary. You are the faster.",
        "You lose 10 in each step in which a chaser touches you, and up to 20 in each step that "
        "you spend outside the boundary. Zero is perfect.",
    )
    roles = {"adversary": chaser, "agent": runner}
    return _guide(rules, roles, 200, "The large grey discs are obstacles, which stop everyone.")


def navigation(rules: ParticleParameters) -> Guide:
    role = RoleGuide(
        "agent",
        "Put an agent on every landmark. Take one that the others leave to you.",
        "In each step the team loses the distance from each landmark to its nearest agent, and 1 "
        "for each bump between two agents. Zero is perfect.",
    )
    return _guide(rules, {"agent": role}, 100, "The others see only their nearest neighbours.")


def meetup(rules: ParticleParameters) -> Guide:
    role = RoleGuide(
        "agent",
        "Gather with everyone else on one landmark. Any will do, so watch where they are heading.",
        "In each step the team loses its mean distance from the best landmark. Zero is perfect.",
    )
    return _guide(rules, {"agent": role}, 100, "The others see only their nearest neighbours.")


def predator_prey(rules: ParticleParameters) -> Guide:
    predator = RoleGuide(
        "predator",
        "Keep a predator close to each of the prey. They are faster than you, so cut them off.",
        "In each step the team loses the distance from each prey to its nearest predator, and 1 "
        "for each bump between two predators. Zero is perfect.",
    )
    prey = RoleGuide(
        "prey",
        "Keep away from the predators. You are the faster.",
        "In each step the prey gain the distance from each of them to its nearest predator.",
    )
    return _guide(rules, {"predator": predator, "prey": prey}, 100)
