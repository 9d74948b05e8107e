"""A program's command line and environment."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from tunad._formats.text import find_similar_name, format_value

_SECRET_VARIABLES = ("TUNAD_TOKEN", "PGPASSWORD", "POSTGRES_PASSWORD")
_SECRET_NAME_PATTERN = re.compile("TOKEN|PASS|SECRET|AUTH|URL|DSN", re.IGNORECASE)
_URL_PASSWORD_PATTERN = re.compile(r"(?<=://)[^/:@]*:(.+)@|[?&]\w*password=([^&]+)")
# A shorter secret, such as "postgres", also occurs in unrelated variables such as PATH.
_MIN_UNIQUE_SECRET_LENGTH = 12


def substitute_params(command: Sequence[str], params: Mapping[str, Any]) -> list[str]:
    """Replace each {name} and unescape each {{name}}. Other braces and ${name} are unchanged."""
    if not params:
        return list(command)
    names = "|".join(map(re.escape, params))
    pattern = re.compile(rf"\{{(\{{(?:{names})\}})\}}|(?<!\$)\{{({names})\}}")
    return [
        pattern.sub(lambda match: match[1] or format_value(params[match[2]]), argument)
        for argument in command
    ]


def find_misspelled_placeholders(
    command: Sequence[str], param_names: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each unknown placeholder that resembles a parameter's name, with that name."""
    for placeholder in re.findall(r"(?<![${])\{([\w.-]+)\}", " ".join(command)):
        if placeholder not in param_names and (
            name := find_similar_name(placeholder, param_names, cutoff=0.75)
        ):
            yield placeholder, name


def build_base_environment(server_url: str) -> dict[str, str]:
    """Return this process's environment without the token and database passwords."""
    urls = [server_url, *(value for name, value in os.environ.items() if name.startswith("TUNAD_"))]
    url_matches = [match for url in urls for match in _URL_PASSWORD_PATTERN.finditer(url)]
    secrets = {os.environ.get(name, "").strip() for name in _SECRET_VARIABLES}
    secrets = (secrets | {unquote(match[1] or match[2]) for match in url_matches}) - {""}

    def contains_secret(name: str, value: str) -> bool:
        return any(match[0] in value for match in url_matches) or any(
            secret in value
            and (len(secret) >= _MIN_UNIQUE_SECRET_LENGTH or _SECRET_NAME_PATTERN.search(name))
            for secret in secrets
        )

    return {name: value for name, value in os.environ.items() if not contains_secret(name, value)}
