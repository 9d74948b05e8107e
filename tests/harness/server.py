"""A real server process on loopback."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


class Server:
    """It keeps its port across restarts. `options` go to `subprocess.Popen`."""

    def __init__(self, database_url, *flags, env=None, **options):
        self.database_url, self._flags, self._options = database_url, flags, options
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("TUNAD_")} | (
            env or {}
        )
        self._directory = tempfile.TemporaryDirectory(prefix="tunad-server-")
        self._log = Path(self._directory.name, "log")
        self._log.touch()
        self.address = "127.0.0.1:0"
        self.start()

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        log_offset = len(self.log)
        command = [sys.executable, "-m", "tunad_server", "--storage", self.database_url]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--listen", self.address, *map(str, self._flags)],
                stdout=log,
                stderr=log,
                env=self._env,
                **self._options,
            )
        while not (ready := re.search(r"serving .* on (tunads?://(\S+))\n", self.log[log_offset:])):
            if self.process.poll() is not None:
                raise RuntimeError(f"the server did not start:\n{self.log[log_offset:]}")
            time.sleep(0.02)
        self.url, self.address = ready.groups()

    def kill(self):
        self.stop(signal.SIGKILL)

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        return self.process.wait(30)

    def remove(self):
        self.kill()
        self._directory.cleanup()
