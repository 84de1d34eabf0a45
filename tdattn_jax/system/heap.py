"""When glibc gives freed memory back to the system."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_heap() -> None:
    """Stops glibc from returning freed memory, which every step would then fault in again.

    Blocks of over 1 GiB still go back: a hole of that size is soon split, and never fits again.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, -1)
        mallopt(_M_ARENA_MAX, 1)
        for size in (2**25, 2**30):  # Older versions refuse the second.
            mallopt(_M_MMAP_THRESHOLD, size)


def trim_heap() -> None:
    """Returns what is free now, such as the gigabytes that compiling a large step leaves."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
