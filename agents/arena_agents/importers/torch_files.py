"""Tensors from files that torch saved. No code in a file is ever run."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from arena.errors import ArenaError
from arena.importing.weights import Weights
from arena.policies.onnx.graph import MAX_FILE_BYTES, check_weights_size, read_checkpoint


def read_state_dict(path: Path, expected: str) -> Weights:
    """The tensors of a module. `expected` is as for `Weights`."""
    return as_weights(load(path), path, expected)


def load(path: Path, data: bytes | None = None) -> Any:
    """Tensors in plain containers, from `path` or from `data` that was unpacked from it."""
    if not find_spec("torch"):
        raise ArenaError('This importer needs torch. In the checkout, run: pip install ".[train]"')
    import torch  # only now, so that listing the importers and naming a file need none

    # A replay buffer can make a file huge. Mapped, only the tensors that are used get read.
    mapped = data is None and path.is_file() and _is_large_and_plain(path)
    source: Any = path if mapped else io.BytesIO(read_checkpoint(path) if data is None else data)
    if not mapped:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(source) as archive:
            check_weights_size(sum(entry.file_size for entry in archive.infolist()), path)
        source.seek(0)
    try:
        return torch.load(source, map_location="cpu", weights_only=True, mmap=mapped)
    except Exception:  # a damaged file can fail in the unpickler in nearly any way
        raise ArenaError(
            f"{path}: truncated, or not a plain torch state dict. Files that hold Python objects "
            "are never loaded, as they could run code: save the module's `state_dict()` instead."
        ) from None


def as_weights(saved: Any, source: Path, expected: str) -> Weights:
    """A state dict that `load` gave, as float32 arrays."""
    import torch

    if not isinstance(saved, Mapping) or not all(
        torch.is_tensor(each) and each.layout == torch.strided and not each.is_meta
        for each in saved.values()
    ):
        raise ArenaError(f"{source}: not {expected}, as it is no state dict of tensors.")
    check_weights_size(4 * sum(tensor.numel() for tensor in saved.values()), source)
    arrays = {
        # torch.compile and DataParallel put their own name before every key.
        str(key).removeprefix("_orig_mod.").removeprefix("module."): tensor.float().numpy(
            force=True
        )
        for key, tensor in saved.items()
    }
    return Weights(arrays, source, expected)


def _is_large_and_plain(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        index = sum(entry.file_size for entry in entries if "/data/" not in entry.filename)
        plain = all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
        return plain and index <= MAX_FILE_BYTES < path.stat().st_size
    return False
