"""Sharing small blocks among threads.

BLAS cannot share out the copying and centring of a block, and shares a thin product badly. So each of our threads takes
whole blocks, with BLAS held to one thread meanwhile. There are as many as BLAS was allowed.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_SHARE = 6
# BLAS's thread count belongs to the whole process, so only one caller at a time may lower and restore it.
_limiting = Lock()


def share_out(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> list[Result]:
    """Call `work` on consecutive shares of the items, one share a thread."""
    if len(items) < 2 * _LEAST_SHARE or not _limiting.acquire(blocking=False):
        return [work(items)]
    try:
        allowed = max((library.num_threads for library in _blas().lib_controllers), default=1)
        n_threads = min(allowed, len(items) // _LEAST_SHARE)
        edges = [len(items) * thread // n_threads for thread in range(n_threads + 1)]
        first, *rest = (items[start:stop] for start, stop in pairwise(edges))
        with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
            others = pool.map(work, rest)
            return [work(first), *others]
    finally:
        _limiting.release()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
