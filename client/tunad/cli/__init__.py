"""The `tunad` command. Each subcommand is a lazily imported module with `main(argv)`."""

from __future__ import annotations

import importlib
import io
import os
import sys
from collections.abc import Sequence

from tunad._formats.text import format_suggestion
from tunad.cli._errors import EXPECTED_ERRORS, ExitStatus, describe_error
from tunad.cli._terminal import print_stderr
from tunad.version import __version__

_COMMANDS = {
    "serve": "run the server",
    "health": "check that a server is serving",
    "create": "create a study from a TOML file",
    "update": "change a study's ranges, constraints, limits or sampler",
    "pause": "let no further trial start, and make workers wait",
    "resume": "resume a paused study",
    "delete": "delete a study",
    "run": "run a program once for each trial",
    "ask": "start trials, and print them or write a spreadsheet",
    "tell": "store a trial's result, or the results in a spreadsheet",
    "enqueue": "queue a point to evaluate",
    "cancel": "cancel waiting or running trials",
    "exclude": "exclude an invalid result",
    "studies": "list the studies",
    "trials": "list a study's trials",
    "best": "show the best feasible trial, or the Pareto front",
    "predict": "estimate the results at a point",
    "importances": "show which parameters matter",
    "report": "write a study's plots as one HTML page",
    "watch": "follow a study's progress",
    "dashboard": "view studies in a browser",
    "import": "import studies from Optuna or from an export",
    "export": "write a study as JSON Lines or CSV",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch_command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The interpreter flushes stdout again at exit, which would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitStatus.BROKEN_PIPE
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except EXPECTED_ERRORS as error:
        status, message = describe_error(error)
        print_stderr(f"tunad {arguments[0]}: {message}")
    return status


def _dispatch_command(arguments: list[str]) -> int:
    if not arguments:
        print(_format_usage(), file=sys.stderr)
        return ExitStatus.USAGE
    name, *command_arguments = arguments
    if name in ("-h", "--help", "help"):
        if command_arguments and command_arguments[0] in _COMMANDS:
            return _dispatch_command([command_arguments[0], "--help"])
        print(_format_usage())
    elif name in ("-V", "--version"):
        print(f"tunad {__version__}")
    elif name in _COMMANDS:
        # `import` is a keyword.
        module = importlib.import_module(f"{__name__}.{'import_' if name == 'import' else name}")
        return int(module.main(command_arguments) or 0)
    elif name.startswith("-"):
        print_stderr("tunad: options go after the command, as in `tunad studies --server URL`")
        return ExitStatus.USAGE
    else:
        print_stderr(f"tunad: no command {name!r}; {format_suggestion(name, _COMMANDS)}")
        return ExitStatus.USAGE
    return 0


def _format_usage() -> str:
    commands = "\n".join(f"  {name:<13}{summary}" for name, summary in _COMMANDS.items())
    return (
        f"usage: tunad COMMAND [ARGUMENTS]\n\n{commands}\n\n"
        "`tunad COMMAND --help` describes one, and `tunad --version` prints the version."
    )
