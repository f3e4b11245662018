"""Lets long loops report their progress without knowing who, if anyone, is watching."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

Item = TypeVar("Item")
Watcher: TypeAlias = Callable[[Sequence[Any], str], Iterable[Any]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(items: Sequence[Item], description: str) -> Iterable[Item]:
    """Iterate over `items`, in view of the current watcher unless there is only one."""
    watcher = _watcher.get()
    return items if watcher is None or len(items) < 2 else watcher(items, description)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Hand every tracked loop inside the block to `watcher(items, description)`, which yields the items."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
