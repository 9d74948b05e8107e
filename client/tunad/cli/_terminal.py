"""Diagnostics and prompts. Names come from other users, so control characters are escaped."""

from __future__ import annotations

import sys

from tunad._formats.text import escape_controls
from tunad.cli._errors import CommandError, ExitStatus


def print_stderr(*lines: str) -> None:
    """Print `lines` to standard error, above any progress bar."""
    message = "\n".join(map(escape_controls, lines))
    if tqdm_module := sys.modules.get("tqdm"):
        tqdm_module.tqdm.write(message, file=sys.stderr)
    else:
        print(message, file=sys.stderr)


def confirm_action(action: str) -> None:
    """Return if the user confirms `action` at a terminal, and otherwise raise CommandError."""
    if not sys.stdin.isatty():
        raise CommandError(f"this would {action}; pass --yes to confirm", ExitStatus.USAGE)
    prompt = escape_controls(f"{action[0].upper()}{action[1:]}? [y/N] ")
    print(prompt, end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("not confirmed; nothing was changed")
