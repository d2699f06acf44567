"""Matrix products by the fastest way that this processor has."""

import torch
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from torch import Tensor
from torch.nn import functional

_FEATURES = get_host_cpu_features()
# torch's float32 products go through MKL, which leaves AVX-512 unused on AMD. oneDNN uses it.
_PREFERS_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and get_host_cpu_name().startswith("znver")
    and _FEATURES.get("avx512f", False)
)
LARGE_PRODUCT = 4_000_000
"""From this many multiplications, the gain outweighs copying to and from oneDNN."""


def has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32, so ask for the instructions themselves."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _FEATURES.get("avx512bf16", False)


def _suits_onednn(rows: Tensor, weight: Tensor) -> bool:
    return (
        _PREFERS_ONEDNN
        and not (torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"))
        and rows.is_cpu
        and rows.dtype == torch.float32
        and len(weight) >= 32
        and len(rows) * weight.numel() >= LARGE_PRODUCT
    )


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`rows` [B, in] times `weight` [out, in], plus `bias` [out]."""
    if _suits_onednn(rows, weight):
        return functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(rows, weight, bias)


def linear_gradients(rows: Tensor, weight: Tensor, d_outputs: Tensor) -> tuple[Tensor, Tensor]:
    """Those of the weight and the bias of `linear`."""
    if _suits_onednn(rows, weight):
        operands = d_outputs.to_mkldnn(), rows.to_mkldnn()
        return torch.ops.aten.mkldnn_linear_backward_weights(*operands, weight, True)
    return d_outputs.T @ rows, d_outputs.sum(dim=0)
