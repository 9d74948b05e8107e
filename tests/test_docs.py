"""The manual's examples run, and its links resolve.

A page's `python` blocks run in order as one script, and so do its `bash` blocks, against a new
server. Blocks marked `py` or `sh` are fragments, or need more than a server.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.requirements import find_program

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*/*.md")])
RUNNERS = {"python": [sys.executable], "bash": ["bash", "-e", "-o", "pipefail"]}


def extract_script(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.S | re.M))


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in RUNNERS if extract_script(page, language)],
    ids=lambda param: getattr(param, "stem", param),
)
def test_the_examples_run(page, language, tmp_path, start_server):
    script = extract_script(page, language)
    for name in ("grpcurl", "jq"):
        if name in script:
            find_program(name)
    for directory in ("examples", "proto"):
        shutil.copytree(
            ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("target")
        )
    (tmp_path / "page").write_text(script)
    server = start_server(f"sqlite:///{tmp_path / 'server.db'}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"TUNAD_URL": server.url, "PATH": path, "MPLBACKEND": "Agg"}
    command = [*RUNNERS[language], "page"]
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"
