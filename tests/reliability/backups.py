"""Backups of a database that is in use, made and restored with the database's own tools."""

import sqlite3
import subprocess
from contextlib import closing

from tests.harness.polling import wait_until
from tests.harness.requirements import find_program


def connect_sqlite(url):
    return closing(sqlite3.connect(url.removeprefix("sqlite:///"), timeout=60))


def back_up_database(url, path):
    path.unlink(missing_ok=True)
    if url.startswith("sqlite"):
        with connect_sqlite(url) as connection:
            connection.execute("VACUUM INTO ?", [str(path)])
    else:
        arguments = ["--format=custom", "--table=tunad_*", f"--file={path}", url]
        subprocess.run([find_program("pg_dump"), *arguments], check=True)


def restore_database(url, path):
    if url.startswith("sqlite"):
        # This is what the sqlite3 shell's `.restore` does.
        with closing(sqlite3.connect(path)) as source, connect_sqlite(url) as target:
            source.backup(target)
    else:
        flags = ["--clean", "--if-exists", "--single-transaction", "--no-owner"]
        command = [find_program("pg_restore"), *flags, f"--dbname={url}", path]
        # It may lose a deadlock with a server's transaction.
        wait_until(lambda: subprocess.run(command).returncode == 0)
