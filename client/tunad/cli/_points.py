"""Points that are typed as NAME=VALUE arguments."""

from __future__ import annotations

from typing import Any

from tunad._formats.param_values import create_value_parser
from tunad._formats.text import format_suggestion
from tunad.cli._arguments import parse_json_or_string
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb


def parse_point(
    assignments: list[tuple[str, str]], params: dict[str, pb.Param], study: pb.Study
) -> dict[str, Any]:
    if len(dict(assignments)) < len(assignments):
        raise CommandError("a parameter is given twice", ExitStatus.USAGE)
    return {name: _parse_value(name, string, params, study) for name, string in assignments}


def _parse_value(name: str, string: str, params: dict[str, pb.Param], study: pb.Study) -> Any:
    if name in params:
        try:
            return create_value_parser(params[name])(string)
        except ValueError as error:
            raise CommandError(f"{name}: {error}") from None
    message = f"study {study.name!r} has no parameter {name!r}; {format_suggestion(name, params)}"
    if study.space.params:
        raise CommandError(message)
    if params:
        # A Python objective may still suggest it.
        print_stderr(f"warning: so far {message}")
    return parse_json_or_string(string)
