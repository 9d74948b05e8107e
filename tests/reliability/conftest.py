import os
import sys

import pytest

from tests.harness.postgres import Postgres
from tests.harness.requirements import skip_unless
from tests.reliability.disk import Disk


@pytest.fixture
def dedicated_postgres():
    """A PostgreSQL server that the test may stop."""
    database = Postgres()
    yield database
    database.remove()


@pytest.fixture
def disk():
    """Request it before `start_server`, so that it outlives the servers."""
    skip_unless(
        sys.platform == "linux" and os.geteuid() == 0, "root on Linux, to mount a small disk"
    )
    mounted_disk = Disk()
    yield mounted_disk
    mounted_disk.remove()
