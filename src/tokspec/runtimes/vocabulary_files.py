"""Export the formats that hold only a vocabulary, tried in the readers of `tokenizers`.

Their reader brings a pipeline of its own, or is given one. So the files are tried under this
tokenizer's pipeline, and what the reader must be told besides is a note.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenizers import Tokenizer
from tokenizers.models import BPE, Model, WordPiece

from tokspec.formats.exporting import Converted
from tokspec.formats.vocab_merges import to_vocab_merges
from tokspec.formats.vocab_txt import BERTS_LONGEST_WORD, to_vocab_txt
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.trial import TRIAL_TEXTS, require_same_ids, texts_around

_BPE_OPTIONS = ("unk_token", "fuse_unk", "continuing_subword_prefix", "end_of_word_suffix")


def export_vocab_txt(bundle: Bundle) -> Converted:
    converted = to_vocab_txt(bundle)
    longest = bundle.tokenizer_json["model"].get("max_input_chars_per_word", BERTS_LONGEST_WORD)
    options = {"unk_token": bundle.model.unk_token, "max_input_chars_per_word": longest}
    _try(bundle, converted, lambda path: WordPiece.from_file(path, **options))
    notes = _matching_notes(bundle)
    if longest != BERTS_LONGEST_WORD:
        notes.append(
            f"This tokenizer splits words of up to {longest:,} characters, and BERT's readers "
            f"those of up to {BERTS_LONGEST_WORD}. Set max_input_chars_per_word on the reader."
        )
    return converted._replace(notes=converted.notes + notes)


def export_vocab_merges(bundle: Bundle) -> Converted:
    converted, model = to_vocab_merges(bundle), bundle.tokenizer_json["model"]
    options = {key: model[key] for key in _BPE_OPTIONS if model.get(key)}
    _try(bundle, converted, lambda *paths: BPE.from_file(*paths, **options))
    return converted._replace(notes=converted.notes + _matching_notes(bundle))


def _try(bundle: Bundle, converted: Converted, read_model: Callable[..., Model]) -> None:
    with TemporaryDirectory() as folder:
        paths = {Path(folder, name): content for name, content in converted.files.items()}
        for path, content in paths.items():
            path.write_bytes(content)
        model = read_model(*map(str, paths))
    reader = Tokenizer.from_str(bundle.backend.to_str())
    reader.model = model
    ids = bundle.model.ids
    misread = [token for token, number in ids.items() if model.token_to_id(token) != number]
    require_same_ids(
        bundle,
        lambda text: reader.encode(text, add_special_tokens=False).ids,
        [*TRIAL_TEXTS, *texts_around([*bundle.added_ids, *misread])],
    )


def _matching_notes(bundle: Bundle) -> list[str]:
    """The settings name added tokens as strings, which the reader then finds anywhere."""
    mask = bundle.roles.get("mask_token")  # RoBERTa's reader gives it `lstrip` itself.
    flagged = [
        token.content
        for token in bundle.added_tokens
        if token.single_word or token.rstrip or (token.lstrip and token.content != mask)
    ]
    if not flagged:
        return []
    return [
        f"These files cannot hold single_word, lstrip or rstrip, as {flagged[0]!r} has. "
        "Give the reader such tokens as AddedToken objects."
    ]
