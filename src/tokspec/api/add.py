"""`tokspec add`: add special tokens or words to a tokenizer, with no spec file."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from tokenizers import AddedToken

from tokspec.api.arguments import load_request, refuse_unless_saving
from tokspec.api.entry_point import entry_point
from tokspec.builder.flow import Flow
from tokspec.builder.result import Built
from tokspec.counting.memory import Memory
from tokspec.counting.resources import Resources
from tokspec.errors import BadValue, InputError
from tokspec.formats.loader import TokenizerLike
from tokspec.output.contents import TokenizerFolder
from tokspec.output.destination import Destination
from tokspec.progress import Progress
from tokspec.snapshot import Snapshot
from tokspec.spec.schema.tokens import MAX_SERIES, read_list

_ADDITIONAL = "additional_special_tokens"
_MANY_TOKENS = 1000


@entry_point
def add(
    tokenizer: TokenizerLike,
    tokens: str | AddedToken | Iterable[str | AddedToken],
    output: str | os.PathLike[str] | None = None,
    *,
    require: bool = False,
    file: str | os.PathLike[str] | None = None,
    model: bool = False,
    force: bool = False,
    save: bool = True,
) -> Built:
    """Save a copy of a tokenizer with more special tokens, or more words. Every old id stays.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken name, a result or a live tokenizer.
        tokens: The new tokens. They take the next ids, in this order.
        output: The folder.
        require: Make them ordinary tokens, as `model.require` does, and not special ones.
        file: A list of more tokens, one on each line.
        model: Also write a copy of the model beside `tokenizer`, resized to fit.
        force: Replace what is in the way in the folder, and keep a backup.
        save: If false, write nothing. The result can be used as it is, or saved later.
    """
    refuse_unless_saving(save, output=output, model=model, force=force)
    if save and not output:
        raise InputError("add needs a folder to write.", "Give output=DIR, or save=False.")
    if isinstance(tokens, Mapping):
        fix = 'To set roles, use build({"base": TOKENIZER, "special_tokens": {"pad_token": ...}}).'
        raise InputError("add takes a list of tokens, and not a mapping.", fix)
    base = Snapshot.of(tokenizer) or tokenizer
    texts = [tokens] if isinstance(tokens, str | AddedToken) else list(tokens)
    if not (texts or file) or not all(isinstance(t, str | AddedToken) and str(t) for t in texts):
        raise InputError("Give at least one token to add, and no empty one.", "Quote each: '[E1]'")
    entries = [*texts, *_listed_in(file)] if file else texts
    section, key = ("model", "require") if require else ("special_tokens", _ADDITIONAL)
    written = {"base": base, section: {key: entries if require else _folded(entries)}}
    spec, path = load_request(written, (), None), Path(output or "tokenizer").expanduser()
    add_model = _model_adder(base, Destination(path, force)) if model else None
    return Flow(Resources(Memory()), Progress(), force, save, add_model).build(spec, path)


def _listed_in(file: str | os.PathLike[str]) -> list[str]:
    try:
        return read_list(os.fspath(file))
    except BadValue as error:
        raise InputError(f"--file {error.cause}", error.fix) from None


def _folded(tokens: list[Any]) -> list[Any]:
    """Write thousands of numbered tokens as a series, which is far quicker to check and store."""
    if not (_MANY_TOKENS <= len(tokens) <= MAX_SERIES and all(isinstance(t, str) for t in tokens)):
        return tokens
    from tokspec.adapt.starter_spec import as_series

    return list(as_series([{"content": token} for token in tokens]))


def _model_adder(
    base: Any, destination: Destination
) -> Callable[[TokenizerFolder, Progress], TokenizerFolder]:
    """Open the model beside `base`. Return a function that resizes it into a build's folder."""
    from tokspec.embeddings.checkpoint import open_checkpoint
    from tokspec.embeddings.resizing import Resizing, untrained_text

    if isinstance(base, Snapshot) and not (base := base.folder):
        cause = "--model needs the model's folder, and this tokenizer is only in memory."
        raise InputError(cause, "Add the tokens with save=False, and give the result to resize.")
    destination.check_model_folder(may_hold_tokenizer=True)
    source = open_checkpoint(Path(base).parent if Path(base).is_file() else base)

    def add_model(tokenizer: TokenizerFolder, progress: Progress) -> TokenizerFolder:
        resizing = Resizing(source, tokenizer, progress, base)
        if count := len(resizing.rows.made):
            text = untrained_text(count, resizing.training_command(destination))
            progress.highlights = progress.highlights | {"untrained": text}
        return resizing.folder

    return add_model
