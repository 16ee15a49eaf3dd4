"""`tokspec init`: write a commented spec to start from."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from tokspec.api.entry_point import entry_point
from tokspec.api.presets import presets
from tokspec.errors import InputError, suggest
from tokspec.progress import Progress
from tokspec.snapshot import IN_MEMORY, Snapshot
from tokspec.spec.inheritance import PRESETS
from tokspec.spec.loading import load_sources, validated_spec
from tokspec.spec.schema.fields import as_list
from tokspec.spec.schema.language import canonical_code
from tokspec.spec.writing import to_data, to_line, to_yaml

if TYPE_CHECKING:
    from tokspec.formats.loader import TokenizerLike

DEFAULT_PRESET = "multilingual"

_TEMPLATE = """\
# {about}
# Build it with: tokspec build {name}
#
# Extend multilingual for a causal model, chatml for a chat model, or bert-cased for an encoder.
# To list all presets, run: tokspec presets
extends: {preset}
{language}

# A file, folder, glob or URL, or a list of them. A path is relative to this file.
corpus: {corpus}

model:
  vocab_size: 32000  # Includes the special tokens.

# Your own tokens, which are never split. Quote them: YAML reads [E1] as a list.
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
# To keep its vocabulary and ids instead, run init again with --keep-vocab.

# A file, folder, glob or URL, or a list of them. A path is relative to this file.
corpus: {corpus}

{keys}"""

_KEEP_TEMPLATE = """\
# An editable spec of an existing tokenizer. Unchanged, it builds the same ids without a corpus.
# Build it with: {command}
#
# A key that you delete falls back to the base's value. To remove a token, list it in adapt.remove.

# The vocabulary and its added tokens come from here. A path is relative to this file.
base: {base}

{keys}"""


@entry_point
def init(
    preset: str | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    corpus: Any = None,
    language: str | Sequence[str] | None = None,
    from_tokenizer: "TokenizerLike | None" = None,
    keep_vocab: bool = False,
    force: bool = False,
) -> str:
    """Return a commented spec that extends a preset, or that copies a tokenizer's pipeline.

    With `keep_vocab`, the spec builds that tokenizer's own ids, and needs no corpus.
    With `output`, it is also saved. Another file of that name needs `force`, and goes to a backup.
    """
    if not isinstance(preset, str | None):
        raise InputError(
            f"the first argument is a preset's name, not a {type(preset).__name__}.",
            "Pass a tokenizer as from_tokenizer=.",
        )
    path = Path(output).expanduser() if output else None
    sources = _sources_seen_from(path, corpus) if corpus else "data/*.txt"
    common = {"name": path.name if path else "SPEC", "corpus": to_line(sources)}
    codes = [language] if isinstance(language, str) else list(language or ())
    if keep_vocab and (from_tokenizer is None or corpus):
        raise InputError(
            "--keep-vocab keeps the vocabulary of the tokenizer that --from names, and trains on "
            "no corpus.",
            "Leave out --corpus." if corpus else "Add --from TOKENIZER.",
        )
    if from_tokenizer is None:
        text = _TEMPLATE.format(**common, **_from_preset(preset or DEFAULT_PRESET, codes))
    elif preset or codes:
        raise InputError(
            "--from copies a tokenizer's pipeline as it is, so it takes no preset or language.",
            "Leave one of them out.",
        )
    elif keep_vocab:
        text = _KEEP_TEMPLATE.format(**_over_tokenizer(from_tokenizer, path))
    else:
        text = _FROM_TEMPLATE.format(**common, **_from_tokenizer(from_tokenizer))
    if path:
        from tokspec.output.contents import OutputFile
        from tokspec.output.destination import Destination
        from tokspec.output.save import save

        save(OutputFile(text.encode()), Destination(path, force), Progress())
    return text


def _sources_seen_from(spec: Path | None, corpus: Any) -> Any:
    """Write one source or several as a spec's `corpus` key takes them."""
    entries = [each if isinstance(each, Mapping) else {"path": each} for each in as_list(corpus)]
    sources = []
    for entry, source in zip(entries, load_sources(entries, "--corpus"), strict=True):
        if source.texts:
            raise InputError("a spec file can name only files and URLs, and not texts in memory.")
        keys, key = to_data(source, set_only=True), "path" if source.path else "counts"
        typed = str(entry.get(key))  # Loading has replaced any ~ in it.
        keys[key] = typed if typed.startswith("~") else _seen_from(spec, source.location)
        sources.append(keys["path"] if list(keys) == ["path"] else keys)
    return sources if len(sources) > 1 else sources[0]


def _seen_from(spec: Path | None, location: str) -> str:
    """Rewrite a path that is relative to the working folder as relative to the spec."""
    is_anchored = location.startswith("~") or Path(location).is_absolute()
    if spec is None or is_anchored or location == "-" or "://" in location:
        return location
    return Path(os.path.relpath(location, spec.parent)).as_posix()


def _from_preset(preset: str, codes: list[str]) -> dict[str, str]:
    if preset not in PRESETS:
        raise InputError(f"{preset} is not a preset.", suggest(preset, PRESETS))
    line = "# language: tr"
    if codes:
        try:
            codes = list(dict.fromkeys(map(canonical_code, codes)))
        except ValueError as error:
            raise InputError(f"--language {error}") from error
        validated_spec({"extends": preset}, {"language": codes})  # Two languages may conflict.
        line = f"language: {to_line(codes if len(codes) > 1 else codes[0])}"
    return {
        "about": presets()[preset],
        "preset": preset,
        "language": f"{line}  # Applies this language's rules.",
    }


def _from_tokenizer(tokenizer: "TokenizerLike") -> dict[str, str]:
    from tokspec.adapt.starter_spec import starter_spec
    from tokspec.formats.loader import load_tokenizer

    loaded = load_tokenizer(tokenizer)
    return {"tokenizer": to_line(loaded.name), "keys": _keys(starter_spec(loaded))}


def _over_tokenizer(tokenizer: "TokenizerLike", spec: Path | None) -> dict[str, str]:
    from tokspec.adapt.starter_spec import spec_over
    from tokspec.formats.loader import load_tokenizer

    tokenizer = Snapshot.of(tokenizer) or tokenizer
    keys = _keys(spec_over(load_tokenizer(tokenizer)))
    name = str(tokenizer)
    file = spec.name if spec else "SPEC"
    command = f"tokspec build {file}"
    if name.endswith(IN_MEMORY):  # No file has its vocabulary, so the build must be given it.
        command = f'tokspec.build("{file}", settings={{"base": tokenizer}})'
    base = to_line(_seen_from(spec, name) if Path(name).exists() else name)
    return {"command": command, "base": base, "keys": keys}


def _keys(data: dict[str, object]) -> str:
    sections = [_section(key, value) for key, value in data.items()]
    # A character map fills many screens, so it goes last.
    sections.sort(key=lambda section: "precompiled_charsmap" in section)
    return "".join(sections).lstrip()


def _section(key: str, value: object) -> str:
    if isinstance(value, str) and "\n" in value:
        block = yaml.safe_dump({key: value}, default_style="|", allow_unicode=True)
        return "\n" + block.replace(f'"{key}"', key, 1)
    if isinstance(value, list | dict) and key != "model_input_names":
        return "\n" + to_yaml({key: value})
    return f"{key}: {to_line(value)}\n"
