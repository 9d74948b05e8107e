"""Maturin's PEP 517 backend, made to work in a checkout that has no symbolic links.

Maturin takes one source directory, so `server/` links to the client and to the migrations. With
`core.symlinks=false`, the default on Windows, Git writes each link as a file that holds its target.
Maturin would package those files, so the build runs in a copy that has the targets instead.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin

get_requires_for_build_editable = maturin.get_requires_for_build_editable
get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel
prepare_metadata_for_build_editable = maturin.prepare_metadata_for_build_editable
prepare_metadata_for_build_wheel = maturin.prepare_metadata_for_build_wheel

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

_IGNORED = shutil.ignore_patterns(".*", "target", "__pycache__", "*.so", "*.pyd")


def _find_link_files() -> list[Path]:
    links = (Path("server", name) for name in maturin.get_config()["python-packages"])
    return [link for link in links if link.is_file()]


@contextmanager
def _resolve_links() -> Iterator[None]:
    links, checkout = _find_link_files(), Path.cwd()
    if not links:
        yield
        return
    with tempfile.TemporaryDirectory() as directory:
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(name, directory)
        for name in ("core-rs", "scripts", "server"):
            shutil.copytree(name, Path(directory, name), ignore=_IGNORED)
        for link in links:
            (directory / link).unlink()
            shutil.copytree(link.parent / link.read_text(), directory / link, ignore=_IGNORED)
        os.chdir(directory)
        try:
            yield
        finally:
            os.chdir(checkout)


def build_wheel(wheel_directory: str, *args: Any, **kwargs: Any) -> str:
    output_directory = os.path.abspath(wheel_directory)
    with _resolve_links():
        return maturin.build_wheel(output_directory, *args, **kwargs)


def build_sdist(sdist_directory: str, *args: Any, **kwargs: Any) -> str:
    output_directory = os.path.abspath(sdist_directory)
    with _resolve_links():
        return maturin.build_sdist(output_directory, *args, **kwargs)


def build_editable(*args: Any, **kwargs: Any) -> str:
    if _find_link_files():
        raise RuntimeError(
            "an editable install needs symbolic links: "
            "clone with `git clone -c core.symlinks=true`, or install without --editable"
        )
    return maturin.build_editable(*args, **kwargs)
