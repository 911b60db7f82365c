"""Keeping the models' freed memory from staying with the process."""

import ctypes

M_ARENA_MAX = -8
_C = ctypes.CDLL(None)


def share_one_heap() -> None:
    """Otherwise each thread keeps as much as it has ever needed."""
    _C.mallopt(M_ARENA_MAX, 1)


def give_back() -> None:
    _C.malloc_trim(0)
