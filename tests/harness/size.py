"""The long tests run small, unless FULL_SIZE=1 is set."""

import os


def select_size(small, full):
    return full if os.environ.get("FULL_SIZE") == "1" else small
