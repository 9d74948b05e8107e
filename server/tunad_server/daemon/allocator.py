"""Configures the C allocator, so that the server returns the memory of large messages."""

import ctypes
import platform

# The parameters of glibc's `mallopt`.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def configure_allocator() -> None:
    """Map each block of 1 MiB or more separately.

    By default glibc raises that threshold to as much as 32 MiB once such a block is freed. The
    arena of each thread then keeps the largest messages that it has held.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**20)
        mallopt(_M_TRIM_THRESHOLD, 4 * 2**20)
