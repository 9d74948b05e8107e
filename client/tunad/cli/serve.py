"""`tunad serve` delegates to the command line of the server package."""

from __future__ import annotations

from tunad.cli._errors import CommandError


def main(argv: list[str]) -> int:
    try:
        from tunad_server.daemon.main import main as serve
    except ModuleNotFoundError as error:
        if error.name != "tunad_server":
            raise
        raise CommandError(
            "only tunad's client is installed; for the server, run `pip install .` at the top of "
            "tunad's repository"
        ) from None
    return serve(argv)
