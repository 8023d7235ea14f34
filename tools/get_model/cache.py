# SPDX-License-Identifier: LGPL-2.1-or-later
"""The user's cache of models: a folder for each, which is filled once and again after damage."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

SETTINGS = "model.ini"  # is not checked, as it is the user's to edit
CHECKSUMS = "SHA256SUMS"


def hash_file(path: Path) -> str:
    """Return the file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def list_checksums(folder: Path, names: Iterable[str]) -> str:
    """Return what sha256sum prints for these files."""
    return "".join(f"{hash_file(folder / name)}  {name}\n" for name in names)


def is_intact(folder: Path) -> bool:
    """Tell whether the folder holds a whole model, as it was written."""
    try:
        recorded = (folder / CHECKSUMS).read_text("utf-8")
        names = [line.partition("  ")[2] for line in recorded.splitlines()]
        has_files = bool(names) and (folder / SETTINGS).exists()
        return has_files and recorded == list_checksums(folder, names)
    except (OSError, ValueError):
        return False


def fill(folder: Path, write: Callable[[Path], None]) -> None:
    """Put what write() makes into the folder. Its model.ini stays, as do files of the user's."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        write(partial)
        files = (path for path in partial.rglob("*") if path.is_file())
        names = sorted({str(path.relative_to(partial)) for path in files} - {SETTINGS})
        (partial / CHECKSUMS).write_text(list_checksums(partial, names), "utf-8")
        if not (folder / SETTINGS).exists():
            names.append(SETTINGS)
        # Each file appears whole, and is_intact() fails until all of them have.
        for name in [*names, CHECKSUMS]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).replace(folder / name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def get(name: str, write: Callable[[Path], None]) -> Path:
    """Return the folder of this name. If need be, write() first makes its files and model.ini."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache.absolute() / "gst-oclvision" / "models" / name
    if not is_intact(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f".{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Another run may have fetched it while this one waited.
            if not is_intact(folder):
                fill(folder, write)
    return folder
