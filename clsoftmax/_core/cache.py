"""A dictionary of bounded size, whose lookups cost no more than any other's."""

import os
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

_MOST_ENTRIES = 4096


class Cache(OrderedDict[Hashable, Any]):
    """A forked child finds it empty, since drivers do not survive a fork."""

    def __init__(self) -> None:
        super().__init__()
        _caches[id(self)] = self

    def keep(self, key: Hashable, value: Any) -> Any:
        """The oldest entry makes room, used or not: noting each use would slow every lookup."""
        self[key] = value
        if len(self) > _MOST_ENTRIES:
            self.popitem(last=False)
        return value


_caches: WeakValueDictionary[int, Cache] = WeakValueDictionary()


def _clear_all() -> None:
    for cache in _caches.values():
        cache.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_clear_all)
