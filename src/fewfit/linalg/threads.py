"""Keeping threads out of each other's way.

BLAS cannot share out the copying and centring of a block, and shares a thin product badly. So each of our threads takes
whole blocks, with BLAS held to one thread meanwhile. There are as many of ours as BLAS was allowed.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# BLAS's thread count belongs to the whole process, so only one thread at a time may lower and restore it.
_limiting = RLock()
_allowed: list[int] = []


@contextmanager
def one_blas_thread(only_scipy: bool = False) -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that the caller may run instead.

    Idle BLAS threads spin for a while, so this also keeps them from taking a core from a pass that follows, and
    SciPy's own BLAS from taking one from NumPy's.
    """
    if not _limiting.acquire(blocking=False):
        yield 1
        return
    _allowed.append(max([1, *_allowed, *(library.num_threads for library in _blas(False).lib_controllers)]))
    try:
        with _blas(only_scipy).limit(limits=1):
            yield _allowed[-1]
    finally:
        _allowed.pop()
        _limiting.release()


def share_out(work: Callable[[Sequence[Item]], Result], items: Sequence[Item], most_threads: int) -> list[Result]:
    """Call `work` on consecutive shares of the items, one share a thread."""
    if most_threads < 2:
        return [work(items)]
    with one_blas_thread() as allowed, ThreadPoolExecutor(allowed) as pool:
        n_threads = min(allowed, most_threads)
        edges = [len(items) * thread // n_threads for thread in range(n_threads + 1)]
        first, *rest = (items[start:stop] for start, stop in pairwise(edges))
        others = pool.map(work, rest)
        return [work(first), *others]


def _blas(only_scipy: bool) -> Any:
    return _libraries(only_scipy, "scipy.linalg" in sys.modules)


@cache
def _libraries(only_scipy: bool, scipy_is_loaded: bool) -> Any:
    """The search is slow, so it is repeated only once SciPy has brought its own BLAS."""
    found = ThreadpoolController().select(user_api="blas")
    paths = [library.filepath for library in found.lib_controllers]
    return found.select(filepath=[path for path in paths if "scipy" in Path(path).parent.name]) if only_scipy else found
