"""Import studies from Optuna's storage, or from the output of `tunad export`.

The source is only read. A repeated import adds only the new trials, so it can be resumed.

  tunad import --from sqlite:///optuna.db
  tunad import --from postgresql://user@host/optuna first-study second-study
  tunad import --from beam.jsonl beam --as beam-copy
"""

from __future__ import annotations

import dataclasses
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from tunad._formats import strict_json
from tunad._formats.jsonl import read_jsonl
from tunad._formats.source import SourceStudy
from tunad._formats.text import format_suggestion
from tunad._rpc import connect
from tunad.cli._arguments import create_parser
from tunad.cli._errors import EXPECTED_ERRORS, CommandError, ExitStatus, describe_error
from tunad.cli._importer import ImportCounts, import_study
from tunad.cli._terminal import print_stderr
from tunad.exceptions import StorageUnavailableError

_JOURNAL_START_PATTERN = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"op_code"')


def main(argv: list[str]) -> int:
    parser = create_parser("import", __doc__, json_help="print each study's counts as JSON")
    parser.add_argument(
        "--from",
        dest="source",
        metavar="SOURCE",
        required=True,
        help="Optuna's storage URL, SQLite file or journal; or an export (- for standard input)",
    )
    parser.add_argument("names", metavar="STUDY", nargs="*", default=[], help="default: all")
    parser.add_argument("--as", dest="new_name", metavar="NAME", help="for a single study")
    args = parser.parse_intermixed_args(argv)
    if args.new_name and len(args.names) != 1:
        parser.error("--as needs the one study to rename: tunad import --from SOURCE OLD --as NEW")

    status, source_names = 0, []
    for source in _read_source(args.source):
        source_names.append(source.study.name)
        if args.names and source.study.name not in args.names:
            continue
        source.study.name = args.new_name or source.study.name
        try:
            counts = import_study(connect(args.server), source)
        except (StorageUnavailableError, PermissionError):
            raise
        except EXPECTED_ERRORS as error:
            # An error in one study does not prevent the import of the others.
            status, message = describe_error(error)
            print_stderr(f"tunad import: {message}")
        else:
            _print_counts(source, counts, as_json=args.json)
    for name in args.names:
        if name not in source_names:
            message = f"the source has no study {name!r}; {format_suggestion(name, source_names)}"
            raise CommandError(message, ExitStatus.NOT_FOUND)
    if not source_names:
        raise CommandError("the source has no studies", ExitStatus.NOT_FOUND)
    return status


def _read_source(source: str) -> Iterator[SourceStudy]:
    if source == "-":
        yield from read_jsonl(sys.stdin.buffer, "standard input")
    elif source.lower().startswith(("tunad://", "tunads://")):
        raise CommandError(
            "to copy between servers, pipe `tunad export` to `tunad import --from -`"
        )
    elif source.lower().endswith((".csv", ".tsv")):
        raise CommandError(
            "CSV does not define a study; create one, then run `tunad tell STUDY --from FILE`"
        )
    elif "://" in source:
        yield from _load_optuna_source().read_database(source)
    else:
        with _open_source_file(source) as file:
            prefix = file.peek(64)
            if prefix.startswith(b"SQLite format 3\0"):
                yield from _load_optuna_source().read_database(Path(source))
            elif _JOURNAL_START_PATTERN.match(prefix):
                yield from _load_optuna_source().read_journal(file, source)
            elif prefix.startswith(b"\x1f\x8b"):
                raise CommandError(f"{source} is compressed; pipe `gzip -dc` to `--from -`")
            else:
                yield from read_jsonl(file, source)


def _open_source_file(source: str) -> io.BufferedReader:
    try:
        return open(source, "rb")
    except FileNotFoundError:
        # It may be a mistyped URL that contains a password.
        display_name = "of that name" if "@" in source or "=" in source else source
        message = f"--from: not a URL, and no file {display_name}"
        raise CommandError(message, ExitStatus.NOT_FOUND) from None


def _load_optuna_source() -> ModuleType:
    try:
        from tunad.cli import _optuna_source
    except ImportError as error:
        message = f"reading Optuna's storage needs `pip install 'optuna>=5,<6'` ({error})"
        raise CommandError(message) from None
    return _optuna_source


def _print_counts(source: SourceStudy, counts: ImportCounts, *, as_json: bool) -> None:
    name, read_count = source.study.name, counts.added + counts.present
    if as_json:
        print(strict_json.dumps({"study": name, **dataclasses.asdict(counts)}), flush=True)
    else:
        present = f", {counts.present:,} already stored" if counts.present else ""
        finished = f", of which {counts.finished:,} now finished" if counts.finished else ""
        print(f"study {name!r}: {counts.added:,} trial(s) added{present}{finished}", flush=True)
    if source.trial_count and read_count < source.trial_count:
        print_stderr(
            f"warning: the study had {source.trial_count:,} trials, "
            f"but the source holds only {read_count:,}"
        )
    if counts.running:
        print_stderr(
            f"warning: {counts.running:,} trial(s) of {name!r} were running; import again when "
            "they have finished, or end them with `tunad cancel STUDY TRIAL`"
        )
