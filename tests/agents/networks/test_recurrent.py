import pytest
import torch

from arena_agents.networks import products, recurrent
from arena_agents.networks.layers import Packing
from arena_agents.networks.recurrent import Recurrent, unroll


def test_the_gru_is_torchs_and_packed_episodes_equal_single_steps():
    body, cell = Recurrent([0], 4, 8), torch.nn.GRUCell(8, 8)
    for layer, name in ((body.from_input, "ih"), (body.from_memory, "hh")):
        layer.weight.copies.data[0] = getattr(cell, f"weight_{name}")
        layer.bias.copies.data[0] = getattr(cell, f"bias_{name}")
    sizes, inputs = [3, 2, 1], torch.randn(6, 1, 4)
    packed, memory = body(inputs, None, Packing(sizes)), torch.zeros(3, 1, 8)
    for step, result in zip(inputs.split(sizes), packed.split(sizes), strict=True):
        memory = memory[: len(step)]
        torch.testing.assert_close(result[:, 0], cell(body.first(step)[:, 0], memory[:, 0]))
        memory = body(step, memory, None)
        torch.testing.assert_close(result, memory)


@pytest.mark.parametrize("owners", [[0, 0, 0], [0, 1, 2], [0, 1, 0]])
@pytest.mark.parametrize("absences", [False, True])
@pytest.mark.parametrize("way", ["compiled", "step by step", "unroll"])
def test_gradients_through_time_are_autograds(owners, absences, way, monkeypatch):
    if way == "step by step":
        monkeypatch.setattr(recurrent, "LARGE_STEP", 0)
        monkeypatch.setattr(products, "LARGE_PRODUCT", 0)
    torch.manual_seed(0)
    body, sizes, padding = Recurrent(owners, 4, 32), [4, 4, 2, 1], 2
    for layer in (body.from_input, body.from_memory):
        layer.bias.copies.data.normal_()
    rows = sum(sizes)
    inputs = torch.randn(rows + padding, 3, 4, requires_grad=True)
    present = torch.rand(rows, 3) < (0.6 if absences else 1)

    history = [inputs.new_zeros(4, 3, 32)]
    for step, here in zip(inputs[:rows].split(sizes), present.split(sizes), strict=True):
        old = history[-1][: len(step)]
        history.append(torch.where(here[..., None], body(step, old, None), old))
    stepped = torch.cat([*history[1:], inputs.new_zeros(padding, 3, 32)])
    packing = Packing(sizes, present if absences else None)
    if way == "unroll":
        packed = unroll(lambda *given: (body(*given, None),) * 2, inputs, 32, packing)
    else:
        packed = body(inputs, None, packing)
    counted = torch.cat([present, present.new_ones(padding, 3)])[..., None]
    packed, stepped = packed * counted, stepped * counted
    torch.testing.assert_close(packed, stepped)

    sources, pull = [inputs, *body.parameters()], torch.randn_like(packed)
    torch.testing.assert_close(
        *(torch.autograd.grad(out, sources, pull) for out in (packed, stepped)),
        atol=5e-5,
        rtol=1e-4,
    )
