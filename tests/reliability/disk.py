"""A small filesystem that can be filled. Mounting it needs root on Linux."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

_SIZE_BYTES = 1 << 30


class Disk:
    def __init__(self):
        self.path = Path(tempfile.mkdtemp(prefix="tunad-disk-"))
        self._mount("-t", "tmpfs", "-o", f"size={_SIZE_BYTES}", "tmpfs").check_returncode()

    def _mount(self, *options):
        return subprocess.run(["mount", *options, self.path], capture_output=True)

    def _shrink(self):
        # It fails if the files have grown since they were measured.
        for _ in range(1000):
            attempt = self._mount("-o", f"remount,size={shutil.disk_usage(self.path).used}")
            if attempt.returncode == 0:
                break
        attempt.check_returncode()

    @contextmanager
    def fill(self):
        """Yield a function that also removes any space that has been freed since."""
        try:
            self._shrink()
            yield self._shrink
        finally:
            self._mount("-o", f"remount,size={_SIZE_BYTES}").check_returncode()

    def remove(self):
        subprocess.run(["umount", "--lazy", self.path], check=True)
        self.path.rmdir()
