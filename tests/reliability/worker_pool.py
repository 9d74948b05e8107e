"""Worker processes, and the results in their logs."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

_STYLES = ("plain", "callbacks", "reports")
_ACKNOWLEDGED = re.compile(r"\] Trial (\d+)(?: \(late, so stored as trial (\d+)\))? finished with")


@dataclass
class Worker:
    process: subprocess.Popen
    log_path: Path
    is_replaced: bool = False
    is_connected: bool = False
    #: What it measured. `stored_as` is added when the result is acknowledged.
    results: list[dict] = field(default_factory=list)
    acknowledged_count: int = 0
    other_lines: list[str] = field(default_factory=list)
    _log_offset: int = 0

    def read_log(self):
        with self.log_path.open("rb") as file:
            file.seek(self._log_offset)
            complete_lines = b"".join(file.read().rpartition(b"\n")[:2])
        self._log_offset += len(complete_lines)
        for line in complete_lines.decode().splitlines():
            if line.startswith("measured "):
                self.results.append(json.loads(line.removeprefix("measured ")))
            elif match := _ACKNOWLEDGED.search(line):
                result = self.results[-1]
                assert result["number"] == int(match[1]) and "stored_as" not in result
                result["stored_as"] = int(match[2] or match[1])
                self.acknowledged_count += 1
            elif line == "connected":
                self.is_connected = True
            else:
                self.other_lines.append(line)

    def wait_for_exit(self, expected_status):
        status = self.process.wait(120)
        self.read_log()
        assert status == expected_status, "\n".join(self.other_lines[-40:])


class WorkerPool:
    def __init__(self, directory, url, worker_count, lease_seconds):
        self._directory = directory
        self._env = os.environ | {"TUNAD_URL": url, "TUNAD_LEASE_SECONDS": str(lease_seconds)}
        self.workers = []
        for _ in range(worker_count):
            self._start_worker()

    def _start_worker(self):
        index = len(self.workers)
        log_path = self._directory / f"worker-{index}.log"
        arguments = [str(index), _STYLES[index % len(_STYLES)], self._directory / "stop"]
        # With `-m`, this directory's modules do not shadow others of the same names.
        command = [sys.executable, "-m", "tests.reliability.worker", *arguments]
        with log_path.open("w") as file:
            process = subprocess.Popen(
                command, stderr=file, env=self._env, cwd=Path(__file__).parents[2]
            )
        self.workers.append(Worker(process, log_path))

    @property
    def live_workers(self):
        return [worker for worker in self.workers if not worker.is_replaced]

    def read_logs(self):
        """Return the live workers, none of which may have exited."""
        for worker in self.live_workers:
            worker.read_log()
            assert worker.process.poll() is None, "\n".join(worker.other_lines[-40:])
        return self.live_workers

    def list_results(self):
        return [result for worker in self.workers for result in worker.results]

    def count_acknowledged(self):
        self.read_logs()
        return sum(worker.acknowledged_count for worker in self.workers)

    def count_log_lines(self, pattern):
        self.read_logs()
        return sum(bool(re.search(pattern, line)) for w in self.workers for line in w.other_lines)

    def replace_worker(self, worker):
        """Start a worker in place of one that has exited."""
        worker.is_replaced = True
        self._start_worker()

    def stop_workers(self):
        (self._directory / "stop").touch()
        for worker in self.live_workers:
            worker.wait_for_exit(0)

    def close(self):
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
