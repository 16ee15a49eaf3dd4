"""A commented spec to start from."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from tokspec.errors import InputError, suggest
from tokspec.spec.inheritance import PRESETS
from tokspec.spec.loading import load_spec
from tokspec.spec.schema.language import canonical_code
from tokspec.spec.writing import to_line, to_yaml

if TYPE_CHECKING:
    from tokspec.formats.loader import TokenizerLike

DEFAULT_PRESET = "multilingual"

_TEMPLATE = """\
{about}
# Build it with: tokspec build {name}
#
# For a causal model, extend multilingual, or chatml for chat; for BERT, bert-cased.
# All the presets: {presets}
extends: {preset}
{language}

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

_FROM_TEMPLATE = """\
# The pipeline of {tokenizer}, to train on your own text.
# Build it with: tokspec build {name}
#
# To keep its vocabulary and ids instead, write a spec with `base:` and its name or path.

# A file, folder, glob or URL, or a list of them. A path is relative to this file.
corpus: {corpus}

{keys}"""


def init(
    preset: str | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    corpus: str | os.PathLike[str] | None = None,
    language: str | Sequence[str] | None = None,
    from_tokenizer: "TokenizerLike | None" = None,
) -> str:
    """A commented spec that extends a preset, or that spells out an existing tokenizer's pipeline.

    With `output`, it is also saved as a new file.
    """
    location = os.fspath(corpus or "data/*.txt")
    output = output and Path(output).expanduser()
    if corpus and output and _is_relative(location):
        location = Path(os.path.relpath(location, Path(output).parent)).as_posix()
    common = {
        "name": Path(output).name if output else "SPEC",
        "corpus": to_line(location),
    }
    codes = [language] if isinstance(language, str) else list(language or ())
    if from_tokenizer is None:
        text = _TEMPLATE.format(**common, **_from_preset(preset or DEFAULT_PRESET, codes))
    elif preset or codes:
        raise InputError(
            "--from copies a tokenizer's pipeline as it is, so it takes no preset or language.",
            "Leave one of them out.",
        )
    else:
        text = _FROM_TEMPLATE.format(**common, **_from_tokenizer(from_tokenizer))
    if output:
        _save_new(Path(output), text)
    return text


def _is_relative(location: str) -> bool:
    """Whether it counts from the working folder, and so must be rewritten for the spec's."""
    is_anchored = location.startswith("~") or Path(location).is_absolute()
    return not (is_anchored or location == "-" or "://" in location)


def _from_preset(preset: str, codes: list[str]) -> dict[str, str]:
    if preset not in PRESETS:
        raise InputError(f"{preset} is not a preset.", f"{suggest(preset, PRESETS)}")
    line = "# language: tr"
    if codes:
        try:
            codes = list(dict.fromkeys(map(canonical_code, codes)))
        except ValueError as error:
            raise InputError(f"--language {error}") from error
        load_spec({"extends": preset}, {"language": codes})  # Two languages may conflict.
        line = f"language: {to_line(codes if codes[1:] else codes[0])}"
    return {
        "about": PRESETS[preset].read_text("utf-8").partition("\n")[0],
        "presets": ", ".join(PRESETS),
        "preset": preset,
        "language": f"{line}  # Mends the preset for this language.",
    }


def _from_tokenizer(tokenizer: "TokenizerLike") -> dict[str, str]:
    from tokspec.base.recipe import recipe
    from tokspec.formats.loader import load_tokenizer

    loaded = load_tokenizer(tokenizer)
    sections = [_section(key, value) for key, value in recipe(loaded).items()]
    # A character map fills many screens, so it goes last.
    sections.sort(key=lambda section: "precompiled_charsmap" in section)
    return {"tokenizer": to_line(loaded.name), "keys": "".join(sections).lstrip()}


def _section(key: str, value: object) -> str:
    if isinstance(value, str) and "\n" in value:
        return "\n" + yaml.safe_dump({key: value}, default_style="|", allow_unicode=True).replace(
            f'"{key}"', key, 1
        )
    if isinstance(value, list | dict) and key != "model_input_names":
        return "\n" + to_yaml({key: value})
    return f"{key}: {to_line(value)}\n"


def _save_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", "Choose another name with -o.") from error
