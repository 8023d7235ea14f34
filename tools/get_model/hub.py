# SPDX-License-Identifier: LGPL-2.1-or-later
"""Downloading from huggingface.co, or from the mirror that HF_ENDPOINT names."""

import hashlib
import http.client
import io
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
from typing import BinaryIO, NamedTuple

# A hub answers with one of these for what it does not have, or does not show to this user.
ABSENT = (401, 403, 404)


class DownloadError(Exception):
    """Its text is for the user."""


class AbsentError(DownloadError):
    """The hub answered, but not with the file."""


class Source(NamedTuple):
    """A file on the hub."""

    repository: str
    revision: str
    name: str
    size: int | None = None
    sha256: str | None = None


def get_url(path: str) -> str:
    """Return the address of a path on the hub."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/") + "/" + path


def copy_url(url: str, target: BinaryIO, limit: int | None = None) -> tuple[int, str]:
    """Write the reply, or a little more than limit bytes of it. Return its size and its SHA-256."""
    size, digest = 0, hashlib.sha256()
    try:
        timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or 30)
        response = urllib.request.urlopen(url, timeout=timeout)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise explain(url, error) from error

    with response:
        total = response.length
        while limit is None or size <= limit:
            try:
                chunk = response.read(1 << 20)
                if not chunk and response.length:
                    raise ConnectionError(f"the connection broke after {size} of {total} bytes")
            except (OSError, http.client.HTTPException) as error:
                raise explain(url, error) from error
            if not chunk:
                break
            target.write(chunk)
            digest.update(chunk)
            size += len(chunk)
            if total and sys.stderr.isatty():
                print(f"{size / total:5.0%}", end="\r", file=sys.stderr)
    return size, digest.hexdigest()


def explain(url: str, error: Exception) -> DownloadError:
    """Return a failure of the network in words for the user."""
    is_absent = isinstance(error, urllib.error.HTTPError) and error.code in ABSENT
    return (AbsentError if is_absent else DownloadError)(
        f"cannot download {url}: {getattr(error, 'reason', error)}. "
        "Check the network, or set HF_ENDPOINT to a mirror."
    )


def download(source: Source, target: BinaryIO) -> None:
    """Write the file's content, and check its hash where that is known."""
    url = get_url(
        urllib.parse.quote(f"{source.repository}/resolve/{source.revision}/{source.name}")
    )
    amount = f" ({source.size / 1e6:.1f} MB)" if source.size else ""
    print(f"Downloading {url}{amount}", file=sys.stderr)
    try:
        size, digest = copy_url(url, target, source.size)
    except AbsentError:
        if source.revision == "main":
            raise
        # Some mirrors have only the main branch.
        download(source._replace(revision="main"), target)
        return
    if source.sha256 not in (None, digest):
        raise DownloadError(
            f"{url} is not the file that was expected: it gave {size} bytes with SHA-256 "
            f"{digest}, not {source.size} with {source.sha256}. Nothing was kept. Try again; a "
            "login page or a broken connection can cause this."
        )


def read(source: Source) -> bytes:
    """Return the file's content."""
    content = io.BytesIO()
    download(source, content)
    return content.getvalue()
