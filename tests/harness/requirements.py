"""Requirements that some tests have on the machine. `scripts/test` installs what it can."""

import os
import shutil

import pytest


def skip_unless(condition, requirement):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {requirement}")


def find_program(name):
    path = shutil.which(name)
    skip_unless(path, f"{name} on the PATH")
    return path
