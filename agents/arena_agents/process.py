"""What training needs of the process that it runs in: a device, threads and memory."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401 - kernels multiply with its BLAS, which is limited only if loaded
import torch
from threadpoolctl import threadpool_limits

from arena.errors import ArenaError

T = TypeVar("T")
_LARGEST_HEAP_BLOCK = 1 << 25
"""glibc always gets larger blocks straight from the system."""


def find_device(name: str) -> torch.device:
    try:
        probe = torch.zeros(1, device=name)
        probe.cpu()  # some devices hold no data
        return probe.device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ArenaError(f"Cannot train on device {name!r}: {reason}. Try --device cpu.") from None


@contextmanager
def tuned_torch(threads: int) -> Iterator[None]:
    """Use `threads` cores, and give the caller's threads and generator back after."""
    # glibc keeps freed blocks up to the size of the largest that it has seen freed. Unlike
    # `keep_freed_memory`, this changes no setting.
    np.empty(_LARGEST_HEAP_BLOCK - (1 << 16), np.uint8)
    previous = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]), threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(previous)


def side_by_side(first: Callable[[], T], second: Callable[[], T]) -> tuple[T, T]:
    """The results of two jobs that share no weights, each on half of torch's threads.

    The operations of small networks are too short to gain much from being split themselves.
    """
    threads = torch.get_num_threads()
    if threads == 1:
        return first(), second()
    torch.set_num_threads(threads // 2)
    try:
        with ThreadPoolExecutor(
            1, initializer=torch.set_num_threads, initargs=(threads // 2,)
        ) as helper:
            later = helper.submit(second)
            return first(), later.result()
    finally:
        torch.set_num_threads(threads)


def keep_freed_memory() -> None:
    """Stop glibc from handing freed tensors back to the system, which must then fault them in.

    This cannot be undone, so it is only for a process that does nothing but train.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, _LARGEST_HEAP_BLOCK)


@contextmanager
def memory_explained() -> Iterator[None]:
    """Turn a lack of memory into an error that names the settings to lower."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On the CPU, torch has no exception of its own for this.
        typed = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not typed and "DefaultCPUAllocator" not in str(error):
            raise
        raise ArenaError(
            "Training ran out of memory. Lower episodes, width, replay_size or a batch size."
        ) from None
