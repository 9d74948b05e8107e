"""A temporary PostgreSQL on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.harness.requirements import skip_unless


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _find_program_directory():
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    skip_unless(installed, "PostgreSQL's server programs: put initdb on the PATH")
    return installed[-1].parent


class Postgres:
    def __init__(self, *settings, parent=None, primary=None):
        self._program_directory = _find_program_directory()
        self.directory = Path(tempfile.mkdtemp(prefix="tunad-pg-", dir=parent))
        self.port = find_free_port()
        self.run_as_owner = []
        if os.geteuid() == 0:  # PostgreSQL will not run as root
            nobody = pwd.getpwnam("nobody")
            # With subprocess's `user=`, gRPC's fork handlers run in the child and may abort it.
            ids = f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}"
            self.run_as_owner = ["setpriv", *ids, "--clear-groups"]
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
        if primary:
            self._run(
                "pg_basebackup", "-d", primary.get_url(), "-R", "--checkpoint=fast", "--no-sync"
            )
        else:
            self._run("initdb", "-A", "trust", "-U", "tunad", "-EUTF8", "--no-locale", "--no-sync")
        base_settings = [
            f"port={self.port}",
            "listen_addresses='127.0.0.1'",
            "unix_socket_directories=''",
        ]
        with (self.directory / "data" / "postgresql.conf").open("a") as file:
            file.write("\n".join([*base_settings, "max_connections=300", *settings, ""]))
        self.start()

    def _run(self, program, *arguments, check=True):
        command = [
            *self.run_as_owner,
            self._program_directory / program,
            "-D",
            self.directory / "data",
            *arguments,
        ]
        subprocess.run(command, check=check, cwd=self.directory, capture_output=True)

    def get_url(self, database="postgres"):
        return f"postgresql://tunad@127.0.0.1:{self.port}/{database}"

    def execute_sql(self, statement, database="postgres"):
        with psycopg.connect(self.get_url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def create_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self.execute_sql(f"CREATE DATABASE {name}")
        return self.get_url(name)

    def create_standby(self):
        return Postgres(primary=self)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self.directory / "log")

    def stop(self, mode="immediate"):
        """By default as in a crash: the next start must recover from the write-ahead log."""
        self._run("pg_ctl", "stop", "-w", "-m", mode, check=False)

    def remove(self):
        self.stop()
        shutil.rmtree(self.directory)
