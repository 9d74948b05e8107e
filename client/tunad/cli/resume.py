"""Resume a paused study. Its waiting workers continue."""

from __future__ import annotations

from tunad.cli.pause import set_paused


def main(argv: list[str]) -> None:
    set_paused(argv, "resume", __doc__, is_paused=False)
