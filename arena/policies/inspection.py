"""What there is to know about a policy file without playing it."""

from math import prod
from pathlib import Path
from typing import Any

from onnx import ModelProto, TensorProto

from arena.errors import ArenaError
from arena.policies.entrants import load_policy, other_rules
from arena.policies.onnx import graph
from arena.policies.onnx.policy import OnnxPolicy
from arena.scenario import Scenario, load_scenario

_FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)


def inspect_policy(
    source: Path | str, scenario: Scenario | Path | str | None = None
) -> dict[str, Any]:
    """Describe a policy file as plain data, as `arena inspect --json` does.

    Args:
        source: A policy file, or a name such as `zoo:spread/mappo`.
        scenario: If given, the policy is also checked against it.

    Returns:
        Its `name`, `digest`, `bytes`, `parameters`, `inputs`, `outputs`, `memory_size`,
        `team_shaped`, `greedy` and `card`. With a scenario, also the `roles` that it can play
        there, and whether it was made for `other_rules`.

    Raises:
        ArenaError: If `source` is not a policy file, or does not fit `scenario`.
    """
    game = None if scenario is None else load_scenario(scenario)
    policy = load_policy(source, game)
    if not isinstance(policy, OnnxPolicy):
        raise ArenaError(f"{source}: not a policy file, so there is nothing to inspect.")
    model = ModelProto.FromString(policy.data)
    weights = [tensor for tensor in graph.find(model, TensorProto) if tensor.data_type in _FLOATS]
    facts = {
        "name": policy.name,
        "digest": policy.digest,
        "bytes": len(policy.data),
        "parameters": sum(prod(tensor.dims) for tensor in weights),
        "inputs": {name: str(tensor) for name, tensor in policy.signature.inputs.items()},
        "outputs": {name: str(tensor) for name, tensor in policy.signature.outputs.items()},
        "memory_size": policy.memory_size,
        "team_shaped": policy.team_shaped,
        "greedy": policy.card.greedy,
        "card": policy.card.model_dump(mode="json") if policy.card.model_fields_set else None,
    }
    if game:
        facts |= {"roles": policy.roles(game.spec), "other_rules": other_rules(policy, game)}
    return facts
