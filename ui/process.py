"""Settings for the whole process, which the commands and the app's jobs make before they import the engine."""

import ctypes
import gc
import os
import platform

_GLIBC = {"M_TRIM_THRESHOLD": (-1, 2**31 - 1), "M_MMAP_MAX": (-4, 0), "M_ARENA_MAX": (-8, 1)}
"""The number and the value of each option of mallopt(3): one heap for all threads and all sizes, which is kept."""


def tune() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The engine spreads its own batches over the cores.
    os.environ.setdefault("POLARS_THP", "1")  # Large pages: small ones cost a tenth of the time on large tables.
    gc.set_threshold(200_000)  # Libraries make most of the objects, on import, and keep them.


def reuse_memory() -> None:
    """For a process that soon ends. To give memory back and have it cleared again takes up to a quarter of its time.

    Polars reads the variable when it is imported, and NumPy allocates through the C library. KAER's training is
    slower this way.
    """
    arenas = ((os.cpu_count() or 1) + 3) // 4  # Few share more of their memory, and many wait less for each other.
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"dirty_decay_ms:10000,oversize_threshold:0,narenas:{arenas}")
    if platform.libc_ver()[0] == "glibc":
        for option in _GLIBC.values():
            ctypes.CDLL(None).mallopt(*option)
