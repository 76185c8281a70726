"""Lets a command reuse the memory that it has freed.

By default it goes back to the system at once, and clearing it again takes up to a quarter of the time on large tables.
"""

import ctypes
import os
import platform

_GLIBC = {"M_TRIM_THRESHOLD": (-1, 2**31 - 1), "M_MMAP_MAX": (-4, 0), "M_ARENA_MAX": (-8, 1)}
"""The number and the value of each option of mallopt(3): one heap for all threads and all sizes, which is kept."""


def reuse_memory() -> None:
    """For a process that soon ends, before it imports Polars. NumPy allocates through the C library."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:10000,oversize_threshold:0,narenas:1")
    if platform.libc_ver()[0] == "glibc":
        for option in _GLIBC.values():
            ctypes.CDLL(None).mallopt(*option)
