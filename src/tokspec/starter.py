"""A commented spec to start from."""

import os
from pathlib import Path

from tokspec.errors import InputError, suggest
from tokspec.spec.extending import PRESETS
from tokspec.spec.writing import to_line

DEFAULT_PRESET = "multilingual"

_TEMPLATE = """\
{about}
# Build it with: tokspec build {name}
#
# For a causal model, extend multilingual, or chatml for chat; for BERT, bert-cased.
# All the presets: {presets}
extends: {preset}

# A file, folder, glob or URL, or a list of them. A path is relative to this file.
corpus: {corpus}

model:
  vocab_size: 32000  # Every id counts, special tokens too.

# Your own tokens, which are never cut. Quote them: YAML reads [E1] as a list.
# special_tokens:
#   additional_special_tokens: ["[E1]", "[/E1]"]

# Examples that the build must satisfy.
# expect:
#   - {{text: "hello world", max_tokens: 4}}
"""


def init(
    preset: str | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    corpus: str | os.PathLike[str] | None = None,
) -> str:
    """A commented spec that extends a preset. With `output`, it is also saved as a new file."""
    preset = preset or DEFAULT_PRESET
    if preset not in PRESETS:
        raise InputError(f"{preset} is not a preset.\n{suggest(preset, PRESETS)}")
    location = os.fspath(corpus or "data/*.txt")
    if corpus and output and "://" not in location and not Path(location).is_absolute():
        location = Path(os.path.relpath(location, Path(output).parent)).as_posix()
    text = _TEMPLATE.format(
        about=PRESETS[preset].read_text("utf-8").partition("\n")[0],
        name=Path(output).name if output else "SPEC",
        presets=", ".join(PRESETS),
        preset=preset,
        corpus=to_line("-" if corpus == "-" else location),
    )
    if output:
        _save_new(Path(output), text)
    return text


def _save_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.\nChoose another name with -o.") from error
