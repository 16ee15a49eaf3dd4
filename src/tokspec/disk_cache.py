"""Keep results that are slow to compute in the user's cache folder."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

from tokspec.atomic import write_whole

_DIGEST_BYTES = 32


def cached(
    kind: str,
    key: object,
    make: Callable[[], bytes],
    root: str | None = None,
    on_error: Callable[[OSError], None] | None = None,
) -> bytes:
    """Return the bytes stored under the `repr` of a key. Make them if missing or damaged."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    path = Path(root or platformdirs.user_cache_dir("tokspec"), kind, f"{name}.bin")
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(content := stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return content
    content = make()
    try:
        write_whole(path, hashlib.sha256(content).digest() + content)
    except OSError as error:
        if on_error:
            on_error(error)
    return content
