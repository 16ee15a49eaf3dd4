"""SentencePiece: what it can serve, and the .model file for it."""

from collections.abc import Callable, Iterator
from functools import partial

from tokspec import bytelevel
from tokspec.formats.exporting import Converted, Inexpressible
from tokspec.formats.sentencepiece import MODEL_FILE, PieceType, to_model_file
from tokspec.pipeline.bundle import PLAIN_CLASS, Bundle
from tokspec.progress import Progress
from tokspec.runtimes.added_tokens import flag_mismatches
from tokspec.runtimes.pieces import PieceModel
from tokspec.runtimes.trial import TRIAL_TEXTS, require_same_ids, texts_around
from tokspec.runtimes.verdict import Mismatch

_NO_PREFIX = "Build it with `runtimes: [sentencepiece]`, and leave the space prefix unset."


def sentencepiece_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    described, model = PieceModel(bundle), bundle.model
    if mismatches := list(described.mismatches()):
        yield from mismatches
        return
    if bundle.unknown_id is None:
        yield Mismatch("needs an unknown token", 'Set special_tokens.unk_token: "<unk>".')
    if model.type == "BPE" and not (model.byte_fallback or model.fuse_unk):
        yield Mismatch("makes one token of several unknown characters", "Set model.fuse_unk: true.")
    if model.byte_fallback and not model.ids.keys() >= set(bytelevel.FALLBACK_TOKENS):
        yield Mismatch("needs all 256 byte tokens for byte fallback")
    words = [token for token in bundle.added_ids if token not in bundle.special_ids]
    yield from flag_mismatches(bundle, "sentencepiece")
    if spaced := [word for word in words if " " in word]:
        yield Mismatch(f"cannot hold the space in {spaced[0]!r}", "Remove that token.", "token")
    if words and described.adds_prefix:
        yield Mismatch(f"puts a ▁ before the added token in {words[0]!r}", _NO_PREFIX, "token")
    if described.odd_edge:
        starts = ", and puts a ▁ before a special token that starts a text"
        cause = f"differs in the space prefix or a trailing space, as in {described.odd_edge!r}"
        is_matched = _matched_special_tokens(described)
        yield Mismatch(cause + starts if is_matched else cause, _NO_PREFIX, "prefix")
    yield from described.limits()


def _matched_special_tokens(described: PieceModel) -> list[str]:
    """The special tokens that become user-defined symbols, which SentencePiece finds in text.

    Where the text after one gets a prefix, they are control symbols, as those with a role are.
    """
    bundle = described.bundle
    if described.prefixes_after_tokens:
        return []
    controls = {bundle.model.unk_token, *bundle.roles.values()}
    return [token for token in bundle.special_ids if token not in controls and " " not in token]


def to_sentencepiece(bundle: Bundle) -> Converted:
    described = PieceModel(bundle)
    matched = _matched_special_tokens(described)
    content = _tried_model_file(described, is_export=True)
    notes = []
    if controls := [token for token in bundle.special_ids if token not in matched]:
        notes.append(
            f"SentencePiece never finds a control symbol, such as {controls[-1]}, in text, and "
            "adds none unasked. Insert their ids yourself."
        )
    return Converted({MODEL_FILE: content}, {}, notes)


def _tried_model_file(described: PieceModel, is_export: bool) -> bytes:
    """Make the file, and try it on ordinary text. An export is tried on the added tokens too."""
    from sentencepiece import SentencePieceProcessor

    bundle, matched = described.bundle, set(_matched_special_tokens(described))
    pieces = [
        piece._replace(type=PieceType.USER_DEFINED) if piece.text in matched else piece
        for piece in described.pieces
    ]
    content = to_model_file(
        bundle, pieces, described.charsmap, described.adds_prefix, described.collapses_spaces
    )
    try:
        reader = SentencePieceProcessor(model_proto=content)
    except (RuntimeError, ValueError) as error:
        raise Inexpressible(f"SentencePiece refuses the file: {error}") from error
    symbols = (piece.text for piece in pieces if piece.type == PieceType.USER_DEFINED)
    tried_tokens = list(symbols) if is_export else []
    untried = bundle.added_ids.keys() - tried_tokens
    texts = [text for text in TRIAL_TEXTS if not any(token in text for token in untried)]
    texts += texts_around(tried_tokens)
    if described.odd_edge:  # A caveat covers both ends of a text.
        texts = [f"a {text} b" for text in texts]
    require_same_ids(bundle, reader.encode, texts)
    if is_export and not described.odd_edge:
        for token in sorted(untried):
            encode = partial(_encode_around, reader.encode, token, bundle.added_ids[token])
            require_same_ids(bundle, encode, texts_around([token]))
    return content


def _encode_around(
    encode: Callable[[str], list[int]], control: str, number: int, text: str
) -> list[int]:
    """Encode a text as SentencePiece's callers do, who insert a control symbol's id themselves."""
    return [each for part in text.split(control) for each in (number, *encode(part))][1:]


def with_model_file(bundle: Bundle, progress: Progress) -> Bundle:
    """Add tokenizer.model, if SentencePiece can encode this tokenizer's ordinary text.

    Without that file, llama.cpp's converter gives every token the same score, and succeeds.
    """
    if MODEL_FILE in bundle.extra_files or not bundle.spacing.marker:
        return bundle
    if any(mismatch.scope == "text" for mismatch in sentencepiece_mismatches(bundle)):
        return bundle
    described = PieceModel(bundle)
    try:
        content = _tried_model_file(described, is_export=False)
    except Inexpressible as reason:
        progress.note("files", f"The folder gets no {MODEL_FILE}, as {reason}.")
        return bundle
    config = bundle.config
    if not described.adds_prefix and bundle.tokenizer_class == PLAIN_CLASS:
        config = config | {"add_prefix_space": False}  # The converter reads it only here.
    return bundle.with_files(config, bundle.extra_files | {MODEL_FILE: content})
