"""Files behind a URL, read through fsspec over connections that may drop.

Errors are raised `from None`, as those of the libraries quote the URL with its credentials.
"""

import glob
import io
import re
import string
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from itertools import count
from typing import IO, Any
from urllib.parse import quote, urlsplit

import fsspec

from tokspec.corpus.io.files import File
from tokspec.errors import InputError, reason, without_credentials

_WAITS = (0, 0.5, 2, 8)  # Seconds before each new connection, while no byte arrives.
_LONGEST_WAIT = 300  # That a server may ask for.
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_SILENT_SECONDS = 60
# As curl does: use the environment's proxy, and send a URL as it is, since it may be signed.
_HTTP_OPTIONS = {
    "encoded": True,
    "client_kwargs": {"trust_env": True, "requote_redirect_url": False},
}
_BUFFER_BYTES = 1 << 16
_REQUEST_BYTES = 8 << 20
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "LastModified", "mtime", "created")


@dataclass(frozen=True)
class Remote:
    """One stored file. `version` changes when it does, and is None if the server does not say."""

    url: str = field(repr=False)
    path: str = field(repr=False)
    name: str
    size: int | None
    version: str | None
    can_seek: bool = True

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        stream = _Stream(self)
        try:
            with io.BufferedReader(stream, _BUFFER_BYTES) as content:
                yield content
        finally:
            # This is no damage in the file, so `errors: skip` must not pass over it.
            if stream.failure:
                raise InputError(f"{self.name}: {stream.failure}") from None

    def connect(self, start: int, system: Any) -> tuple[Any, str | None]:
        """Open the content at offset `start`, and return it with its version."""
        if not _is_http(self.url):
            system.invalidate_cache(self.path)
            version = _version(system.info(self.path))
            content = system.open(self.path, block_size=_REQUEST_BYTES)
            content.seek(start)
            return content, version
        content = _request(self.url, start)
        while content.r.status != 206 and content.loc < start:  # The server ignored the range.
            if not content.read(min(start - content.loc, _REQUEST_BYTES)):
                raise ConnectionError("the response ended early")
        return content, _http_version(content.r.headers)


def find_remote(url: str) -> dict[str, File]:
    """Map each path below the folder that a URL names to its file."""
    shown = without_credentials(url)
    try:
        found = [("", _describe_http(url))] if _is_http(url) else _list(url)
        return {path: File(r.name, r.size, r.open, r.version, r.can_seek) for path, r in found}
    except FileNotFoundError:
        raise InputError(f"{shown} does not exist.") from None
    except Exception as error:  # Each file system has errors of its own.
        raise InputError(f"{shown}: cannot be reached: {_reason(error, url)}.") from None


def _list(url: str) -> Iterator[tuple[str, Remote]]:
    system, path = _file_system(url)
    system.invalidate_cache()
    if system.isfile(path):  # Whatever characters its name has.
        entries, is_glob = {path: system.info(path)}, False
    else:
        is_glob = glob.has_magic(path) and not system.isdir(path)
        entries = system.glob(path, detail=True) if is_glob else system.find(path, detail=True)
    root = re.split(r"[*?\[]", path)[0].rpartition("/")[0] if is_glob else path
    for name, entry in sorted(entries.items()):
        if entry["type"] == "file":
            shown = without_credentials(system.unstrip_protocol(name))
            yield name.removeprefix(root), Remote(url, name, shown, entry["size"], _version(entry))


def _file_system(url: str) -> tuple[Any, str]:
    """Open a URL's file system. In a chain such as zip://a::https://b, each link gets options."""
    options = {name: _HTTP_OPTIONS for name in ("http", "https") if f"::{name}://" in url}
    return fsspec.url_to_fs(url, **options)


def _reason(error: Exception, url: str) -> str:
    """Describe an error. An HTTP error gives only its status, as its text quotes the URL."""
    status = getattr(error, "status", None)
    return (
        f"HTTP {status} {getattr(error, 'message', '')}".strip() if status else reason(error, url)
    )


def _wait_before_retry(error: Exception, attempt: int) -> bool:
    """Sleep if the error may pass and attempts are left, and tell whether to try again."""
    status = getattr(error, "status", None)
    is_final = isinstance(error, FileNotFoundError | PermissionError | InputError)
    if is_final or attempt >= len(_WAITS) or (status and status not in _PASSING_STATUSES):
        return False
    asked = (getattr(error, "headers", None) or {}).get("Retry-After", "0")
    seconds = 0.0
    with suppress(ValueError):
        seconds = (
            int(asked)
            if asked.isdigit()
            else parsedate_to_datetime(asked).timestamp() - time.time()
        )
    time.sleep(max(_WAITS[attempt], min(seconds, _LONGEST_WAIT)))
    return True


def _version(entry: dict[str, Any]) -> str | None:
    for value in filter(None, map(entry.get, _VERSION_KEYS)):
        # A listing may give as a number the time that `info` gives as a date.
        return f"{value.timestamp() if isinstance(value, datetime) else value} {entry['size']}"
    return None


def _is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def _is_gzip(url: str) -> bool:
    """Tell whether a URL names a gzip file, which servers often label as transfer encoding."""
    return urlsplit(url).path.lower().endswith((".gz", ".tgz"))


def _request(url: str, start: int) -> Any:
    from aiohttp import ClientTimeout

    return fsspec.filesystem("http", **_HTTP_OPTIONS).open(
        quote(url, safe=string.punctuation),
        auto_decompress=not _is_gzip(url),
        block_size=0,  # Stream the body.
        size=1,  # Any size saves a request for it.
        headers={"Range": f"bytes={start}-", "Accept-Encoding": "identity"},
        # By default a response gets five minutes in all, however large it is.
        timeout=ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS),
    )


def _describe_http(url: str) -> Remote:
    from aiohttp import ClientConnectorError

    url = url.partition("#")[0]
    for attempt in count():
        try:
            with _request(url, 0) as content:
                headers, can_seek = content.r.headers, content.r.status == 206
            break
        except Exception as error:
            # A host that cannot be found at all is most likely mistyped.
            if isinstance(error, ClientConnectorError | ValueError) or not _wait_before_retry(
                error, attempt
            ):
                raise
    length = headers.get("Content-Range", "").partition("/")[2] or headers.get("Content-Length", "")
    is_as_stored = "Content-Encoding" not in headers or _is_gzip(url)
    size = int(length) if length.isdigit() and is_as_stored else None
    version = _http_version(headers)
    return Remote(url, url, without_credentials(url), size, version, can_seek and bool(size))


def _http_version(headers: Any) -> str | None:
    # Servers behind one name may give the same tag as weak and as strong.
    return headers.get("ETag", "").removeprefix("W/") or headers.get("Last-Modified")


class _Stream(io.RawIOBase):
    """Connects when it is first read, and again after a seek or a dropped connection."""

    def __init__(self, remote: Remote) -> None:
        self.remote, self.position, self.failure = remote, 0, ""
        self._content: Any = None
        self._system: Any = None  # An archive's file system closes the archive when it is freed.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self.remote.size is not None

    def tell(self) -> int:
        return self.position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = max(0, offset + (0, self.position, self.remote.size or 0)[whence])
        if position != self.position and self._content is not None:
            if _is_http(self.remote.url):
                self._disconnect()
            else:
                self._content.seek(position)
        self.position = position
        return position

    def readinto(self, buffer: Any) -> int:
        attempts = count()
        while not self.failure:
            try:
                data = self._read(len(buffer))
            except Exception as error:  # Each file system has errors of its own.
                self._disconnect()
                # With neither a size nor a version, a second response may be another text.
                can_rejoin = self.remote.version or self.remote.size or not self.position
                if can_rejoin and _wait_before_retry(error, next(attempts)):
                    continue
                why = _reason(error, self.remote.url)
                self.failure = f"reading failed after {self.position:,} bytes: {why}."
            else:
                buffer[: len(data)] = data
                self.position += len(data)
                return len(data)
        raise ConnectionError(self.failure)

    def _read(self, most: int) -> bytes:
        size = self.remote.size
        if size is not None and self.position >= size:
            return b""
        if self._content is None:
            if self._system is None and not _is_http(self.remote.url):
                self._system = _file_system(self.remote.url)[0]
            self._content, version = self.remote.connect(self.position, self._system)
            if version and self.remote.version and version != self.remote.version:
                raise InputError("the file changed meanwhile")
        data = self._content.read(most)
        if size is not None and not data:
            raise ConnectionError("the response ended early")
        return data

    def _disconnect(self) -> None:
        if self._content is not None:
            with suppress(Exception):
                self._content.close()
            self._content = None

    def close(self) -> None:
        self._disconnect()
        super().close()
