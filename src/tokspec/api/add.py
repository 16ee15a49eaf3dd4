"""`tokspec add`: add special tokens or words to a tokenizer, with no spec file."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokspec.api.arguments import load_request
from tokspec.api.entry_point import entry_point
from tokspec.builder.flow import Flow
from tokspec.builder.result import Built
from tokspec.counting.memory import Memory
from tokspec.counting.resources import Resources
from tokspec.errors import InputError
from tokspec.formats.loader import TokenizerLike
from tokspec.output.contents import TokenizerFolder
from tokspec.output.destination import Destination
from tokspec.progress import Progress

_ADDITIONAL = "additional_special_tokens"


@entry_point()
def add(
    tokenizer: TokenizerLike,
    tokens: str | Iterable[str],
    output: str | os.PathLike[str],
    *,
    require: bool = False,
    file: str | os.PathLike[str] | None = None,
    model: bool = False,
    force: bool = False,
) -> Built:
    """Save a copy of a tokenizer with more special tokens, or more words. Every old id stays.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        tokens: The new tokens. They take the next ids, in this order.
        output: The folder.
        require: Make them ordinary tokens, as `model.require` does, and not special ones.
        file: A list of more tokens, one on each line.
        model: Also write a copy of the model beside `tokenizer`, resized to fit.
        force: Replace what is in the way in the folder, and keep a backup.
    """
    base: Any = getattr(tokenizer, "path", tokenizer)
    texts = [tokens] if isinstance(tokens, str) else list(tokens)
    if not (texts or file) or not all(isinstance(text, str) and text for text in texts):
        raise InputError("Give at least one token to add, and no empty one.", "Quote each: '[E1]'")
    entries = [*texts, {"file": os.fspath(file)}] if file else texts
    section, key = ("model", "require") if require else ("special_tokens", _ADDITIONAL)
    written = {"base": base, section: {key: entries}}
    spec, output = load_request(written, (), None), Path(output).expanduser()
    flow = Flow(Resources(Memory()), Progress(), force)
    if model:
        flow = replace(flow, add_model=_model_adder(base, Destination(output, force)))
    return flow.build(spec, output)


def _model_adder(
    base: Any, destination: Destination
) -> Callable[[TokenizerFolder, Progress], TokenizerFolder]:
    """Open the model beside `base`. Return a function that resizes it into a build's folder."""
    from tokspec.embeddings.checkpoint import open_checkpoint
    from tokspec.embeddings.resizing import Resizing, untrained_text

    destination.check_model_folder(may_hold_tokenizer=True)
    source = open_checkpoint(Path(base).parent if Path(base).is_file() else base)

    def add_model(tokenizer: TokenizerFolder, progress: Progress) -> TokenizerFolder:
        resizing = Resizing(source, tokenizer, progress, base)
        if count := len(resizing.rows.made):
            text = untrained_text(count, resizing.training_command(destination))
            progress.highlights = progress.highlights | {"untrained": text}
        return resizing.folder

    return add_model
