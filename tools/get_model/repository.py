# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches the ONNX file of any repository on the hub, with the files that belong to it."""

import contextlib
import io
import json
import mmap
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from . import cache, hub

# OWNER/NAME, and perhaps the path of a file in it
REQUEST = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.onnx))?", re.ASCII)

USUAL_MODELS = ("onnx/model.onnx", "model.onnx")
CONFIGURATIONS = ("config.json", "preprocessor_config.json")
MAX_LISTING_BYTES = 16 << 20

# How a tensor names the file with its values: the key "location", then the length of the name.
LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")

SETTINGS = """\
# From https://huggingface.co/{repository}, which gives its licence.
[model]
model-file="{model}"
"""

HOW_TO_EXPORT = """\
Export it, and give the new folder as model-file:
  pip install 'optimum[onnx]'
  optimum-cli export onnx --model {repository} FOLDER
For Ultralytics' weights it is: yolo export model=FILE.pt format=onnx"""

Listing = dict[str, hub.Source]


def list_files(repository: str) -> Listing | None:
    """Return the files of the newest commit by name, or None: not every mirror lists them."""
    reply = io.BytesIO()
    try:
        hub.copy_url(hub.get_url(f"api/models/{repository}?blobs=true"), reply, MAX_LISTING_BYTES)
        facts = json.loads(reply.getvalue())
        return {
            entry["rfilename"]: hub.Source(
                repository,
                facts["sha"],
                entry["rfilename"],
                entry["lfs"]["size"] if entry.get("lfs") else None,
                entry["lfs"]["sha256"] if entry.get("lfs") else None,
            )
            for entry in facts["siblings"]
        }
    except (hub.DownloadError, ValueError, KeyError, TypeError):
        return None


def choose_model(repository: str, listing: Listing, wanted: str | None) -> str:
    """Return the name of the ONNX file to fetch."""
    models = sorted(name for name in listing if name.endswith(".onnx"))
    if not models:
        advice = HOW_TO_EXPORT.format(repository=repository)
        raise hub.DownloadError(f"{repository} has no ONNX file. {advice}")
    for name in [wanted] if wanted else USUAL_MODELS:
        if name in models:
            return name
    if len(models) == 1 and not wanted:
        return models[0]
    problem = f"has no {wanted}" if wanted else "has several ONNX files"
    choices = "".join(f"\n  {repository}/{name}" for name in models)
    raise hub.DownloadError(f"{repository} {problem}. Ask for one of these:{choices}")


def find_external_files(model: Path) -> set[str]:
    """Return the files that hold the model's weights, as it names them."""
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        names = set()
        for match in LOCATION.finditer(content):
            length = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(match[1]))
            names.add(content[match.end() : match.end() + length].decode(errors="replace"))
        return names


class Fetch:
    """Copies files of one repository into a folder."""

    def __init__(self, repository: str, folder: Path) -> None:
        self.repository, self.folder = repository, folder
        self.listing = list_files(repository)

    def file(self, path: PurePosixPath) -> None:
        """Fetch a file to the same path in the folder."""
        name = str(path)
        is_ours = name in (cache.SETTINGS, cache.CHECKSUMS)
        # In a model.ini, "~/" is the user's home.
        is_outside = name.startswith(("/", "~/")) or ".." in path.parts
        if is_outside or not name.isprintable() or is_ours:
            raise hub.DownloadError(f"{self.repository} names {name!r}, which is no place for it.")
        source = (self.listing or {}).get(name, hub.Source(self.repository, "main", name))
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("wb") as file:
                hub.download(source, file)
        except hub.AbsentError:
            target.unlink()
            raise

    def model(self, wanted: str | None) -> PurePosixPath:
        """Fetch the ONNX file, and return its path."""
        if self.listing is not None:
            names = [choose_model(self.repository, self.listing, wanted)]
        else:
            names = [wanted] if wanted else list(USUAL_MODELS)
        for path in map(PurePosixPath, names):
            with contextlib.suppress(hub.AbsentError):
                self.file(path)
                return path
        raise hub.DownloadError(
            f"the hub gives no {' or '.join(names)} for {self.repository}. Check the name; a "
            "private or gated repository cannot be fetched. If its ONNX file has another name, "
            f"ask for {self.repository}/FILE.onnx. It may have none. "
            + HOW_TO_EXPORT.format(repository=self.repository)
        )

    def first_of(self, paths: Iterable[PurePosixPath]) -> PurePosixPath | None:
        """Fetch the first of these files that the repository has, and return its path."""
        for path in paths:
            if self.listing is None:
                with contextlib.suppress(hub.AbsentError):
                    self.file(path)
                    return path
            elif str(path) in self.listing:
                self.file(path)
                return path
        return None

    def companions(self, model: PurePosixPath) -> None:
        """Fetch the model's external weights, and whichever files describe it."""
        if (self.folder / model).stat().st_size == 0:
            raise hub.DownloadError(f"{model} of {self.repository} is empty. Try again.")
        for name in sorted(find_external_files(self.folder / model)):
            self.file(model.parent / name)

        self.first_of([model.with_suffix(".onnx.modelinfo"), model.with_suffix(".modelinfo")])
        for name in CONFIGURATIONS:
            path = self.first_of(folder / name for folder in model.parents)
            # The elements look beside the model, and above a folder named onnx.
            if path and model.parent not in (path.parent, path.parent / "onnx"):
                (self.folder / path).replace(self.folder / model.parent / name)


def get(repository: str, wanted: str | None) -> Path:
    """Return the folder of a repository's ONNX file: the wanted one, or else its main one."""

    def write(folder: Path) -> None:
        fetch = Fetch(repository, folder)
        model = fetch.model(wanted)
        fetch.companions(model)
        settings = SETTINGS.format(repository=repository, model=model)
        if labels := fetch.first_of(parent / "labels.txt" for parent in model.parents):
            settings += f'labels-file="{labels}"\n'
        (folder / cache.SETTINGS).write_text(settings, "utf-8")

    name = f"{repository}/{wanted.removesuffix('.onnx')}" if wanted else repository
    return cache.get(name.replace("/", "--"), write)
