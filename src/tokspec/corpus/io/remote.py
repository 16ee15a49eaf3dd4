"""Files behind a URL, read through fsspec over connections that may drop.

Errors are raised `from None`, as those of the libraries quote the URL with its credentials.
"""

import glob
import io
import re
import string
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from pathlib import PurePosixPath
from typing import IO, Any
from urllib.parse import quote, urlsplit

import fsspec
from aiohttp import ClientConnectorError, ClientTimeout

from tokspec.corpus.io.compression import decompressed
from tokspec.corpus.io.files import COMPRESSED_TARS, File
from tokspec.errors import InputError, reason, without_credentials

_WAITS = (0, 0.5, 2, 8)  # Seconds before each new connection, while no byte arrives.
_LONGEST_WAIT = 300  # That a server may ask for.
_PASSING_STATUSES = (None, 408, 425, 429, 500, 502, 503, 504)
# By default a response gets five minutes in all, however large it is.
_TIMEOUT = ClientTimeout(sock_connect=60, sock_read=60)
# As curl does: use the environment's proxy, and send a URL as it is, since it may be signed.
_HTTP = {"encoded": True, "client_kwargs": {"trust_env": True, "requote_redirect_url": False}}
_BUFFER_BYTES, _REQUEST_BYTES, _OVERLAP_BYTES = 1 << 16, 8 << 20, 256
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "LastModified", "mtime", "created")
_CHANGED = "the file changed meanwhile"


@dataclass(frozen=True)
class Remote:
    """One stored file. `version` changes when it does, and is None if the server does not say."""

    url: str = field(repr=False)
    path: str | None = field(repr=False)  # In its file system. None for plain HTTP.
    size: int | None  # As it is sent.
    version: str | None
    is_sent_as_gzip: bool = False

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with io.BufferedReader(_Stream(self), _BUFFER_BYTES) as content:
            # Unpacked here, so that offsets are the server's, and gzip's checksum is checked.
            yield decompressed(content, ".gz", False) if self.is_sent_as_gzip else content


def find_remote(url: str) -> dict[str, File]:
    """Map each path below the folder that a URL names to its file."""
    shown = without_credentials(url)
    try:
        if not url.lower().startswith(("http://", "https://")):
            return dict(_list(url))
        url = url.partition("#")[0]
        # A host that cannot be found at all is most likely mistyped.
        with _retried(lambda: _request(url, 0), ClientConnectorError, ValueError) as content:
            found = _described_by(content.r, url)
            can_seek = content.r.status == 206 and bool(found.size) and not found.is_sent_as_gzip
        return {"": File(without_credentials(url), found.size, found.open, found.version, can_seek)}
    except FileNotFoundError:
        raise InputError(f"{shown} does not exist.") from None
    except Exception as error:  # Each file system has errors of its own.
        raise InputError(f"{shown}: cannot be reached: {_reason(error, url)}.") from None


def _list(url: str) -> Iterator[tuple[str, File]]:
    system, path = _file_system(url)
    system.invalidate_cache()
    is_glob = glob.has_magic(path) and not system.exists(path)
    entries = system.glob(path, detail=True) if is_glob else system.find(path, detail=True)
    root = re.split(r"[*?\[]", path)[0].rpartition("/")[0] if is_glob else path
    for name, entry in sorted(entries.items()):
        entry = entry or system.info(name)  # Of a single file, `find` may give only the name.
        if entry["type"] == "file":
            found = Remote(url, name, entry["size"], _version(entry))
            shown = without_credentials(system.unstrip_protocol(name))
            yield name.removeprefix(root), File(shown, found.size, found.open, found.version, True)


def _file_system(url: str) -> tuple[Any, str]:
    """Open a URL's file system. In a chain such as zip://a::https://b, each link gets options."""
    options: Any = {name: _HTTP for name in ("http", "https") if f"::{name}://" in url}
    if url.startswith("tar://") and (suffix := COMPRESSED_TARS.get(PurePosixPath(url).suffix)):
        options["tar"] = {"compression": fsspec.utils.infer_compression(f"a{suffix}")}
    return fsspec.url_to_fs(url, **options)


def _version(entry: dict[str, Any]) -> str | None:
    for value in filter(None, map(entry.get, _VERSION_KEYS)):
        # A listing may give as a number the time that `info` gives as a date.
        return f"{value.timestamp() if isinstance(value, datetime) else value} {entry['size']}"
    return None


def _reason(error: Exception, url: str) -> str:
    """Describe an error. An HTTP error gives only its status, as its text quotes the URL."""
    return f"HTTP {error.status}" if hasattr(error, "status") else reason(error, url)


def _retried(attempt: Callable[[], Any], *final: type[Exception]) -> Any:
    """Call `attempt` until it works, or fails with an error that will not pass."""
    for wait in _WAITS:
        try:
            return attempt()
        except Exception as error:  # Each file system has errors of its own.
            is_final = isinstance(error, (FileNotFoundError, PermissionError, InputError, *final))
            if is_final or getattr(error, "status", None) not in _PASSING_STATUSES:
                raise
            asked = (getattr(error, "headers", None) or {}).get("Retry-After", "")
        date = parsedate_tz(asked)
        seconds = mktime_tz(date) - time.time() if date else int(asked) if asked.isdigit() else 0
        time.sleep(max(wait, min(seconds, _LONGEST_WAIT)))
    return attempt()


def _request(url: str, start: int) -> Any:
    return fsspec.filesystem("http", **_HTTP).open(
        quote(url, safe=string.punctuation),
        auto_decompress=False,
        block_size=0,  # Stream the body.
        size=1,  # Any size saves a request for it.
        headers={"Range": f"bytes={start}-", "Accept-Encoding": "identity"},
        timeout=_TIMEOUT,
    )


def _described_by(response: Any, url: str) -> Remote:
    headers = response.headers
    length = headers.get("Content-Range", "").partition("/")[2] or headers.get("Content-Length", "")
    # Servers behind one name may give the same tag as weak and as strong.
    version = headers.get("ETag", "").removeprefix("W/") or headers.get("Last-Modified")
    if (coding := headers.get("Content-Encoding", "").lower()) in ("br", "deflate", "zstd"):
        raise InputError(f"it is sent only with the Content-Encoding {coding}")
    # Servers often give this coding to a gzip file that they send as it is.
    is_gzip = "gzip" in coding and not urlsplit(url).path.lower().endswith((".gz", ".tgz"))
    return Remote(url, None, int(length) if length.isdigit() else None, version, is_gzip)


class _Stream(io.RawIOBase):
    """Connects when it is first read, and again after a seek or a dropped connection."""

    def __init__(self, remote: Remote) -> None:
        self.remote, self.position, self._last = remote, 0, b""
        self._content: Any = None
        self._system: Any = None  # An archive's file system closes the archive when it is freed.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self.remote.size is not None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = max(0, offset + (0, self.position, self.remote.size or 0)[whence])
        if position != self.position and not self.remote.path:
            self._disconnect()
            self._last = b""
        self.position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self.remote.size is not None and self.position >= self.remote.size:
            return 0
        try:
            data = _retried(lambda: self._read(len(buffer)))
        except Exception as error:  # The file is not damaged, so `errors: skip` does not apply.
            url, path = self.remote.url, self.remote.path
            cause = f"reading failed after {self.position:,} bytes: {_reason(error, url)}."
            raise InputError(f"{without_credentials(path or url)}: {cause}") from None
        buffer[: len(data)] = data
        self.position += len(data)
        self._last = data[-_OVERLAP_BYTES:]
        return len(data)

    def _read(self, most: int) -> bytes:
        try:
            data = self._read_in_file_system(most) if self.remote.path else self._read_by_http(most)
            if self.remote.size is not None and not data:
                raise ConnectionError("the response ended early")
        except Exception:
            self._disconnect()
            raise
        return data

    def _read_by_http(self, most: int) -> bytes:
        remote = self.remote
        if self._content is None:
            if self.position and not (remote.version or remote.size):
                raise InputError("the download broke off, and cannot be resumed safely")
            # Fetch the last bytes again: a file may change and keep its size, with no version.
            start, overlap = self.position - len(self._last), b""
            content = self._content = _request(remote.url, start)
            end = len(self._last) if content.r.status == 206 else self.position  # Else from 0.
            is_same = _described_by(content.r, remote.url) == remote
            while is_same and content.loc < end:
                if not (data := content.read(min(end - content.loc, _REQUEST_BYTES))):
                    raise ConnectionError("the response ended early")
                overlap = overlap[-_OVERLAP_BYTES:] + data
            if not (is_same and overlap.endswith(self._last)):
                raise InputError(_CHANGED)
        return self._content.read(most)

    def _read_in_file_system(self, most: int) -> bytes:
        """Trust the cached listing until a read fails, since the Hub limits such requests."""
        if self._content is None:
            path, version, has_failed = self.remote.path, self.remote.version, bool(self._system)
            self._system = _file_system(self.remote.url)[0]
            if has_failed or _version(self._system.info(path)) != version:
                self._system.invalidate_cache(path)
                if version and _version(self._system.info(path)) not in (None, version):
                    raise InputError(_CHANGED)
            self._content = self._system.open(path, block_size=_REQUEST_BYTES)
        self._content.seek(self.position)
        return self._content.read(most)

    def _disconnect(self) -> None:
        with suppress(Exception):
            self._content.close()
        self._content = None

    def close(self) -> None:
        self._disconnect()
        super().close()
