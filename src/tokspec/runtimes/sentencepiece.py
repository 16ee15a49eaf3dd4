"""SentencePiece: what it can serve."""

from collections.abc import Iterator

from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.added_tokens import flag_mismatches
from tokspec.runtimes.examples import is_word
from tokspec.runtimes.facts import Facts, Mismatch
from tokspec.runtimes.pieces import PieceModel

_NO_PREFIX = "Build it with `runtimes: [sentencepiece]`, and leave the space prefix unset."
_KEEP_SPACES = "Use no prefix: `pre_tokenizer: [{type: Metaspace, prepend_scheme: never}]`."


def sentencepiece_mismatches(bundle: Bundle, facts: Facts) -> Iterator[Mismatch]:
    described, model = PieceModel(bundle), bundle.model
    mismatches = list(described.mismatches())
    yield from mismatches
    if not all(mismatch.is_caveat for mismatch in mismatches):
        return
    if bundle.unknown_id is None:
        yield Mismatch("needs an unknown token", 'Set special_tokens.unk_token: "<unk>".')
    if model.type == "BPE" and not (model.byte_fallback or model.fuse_unk):
        yield Mismatch("makes one token of several unknown characters", "Set model.fuse_unk: true.")
    if model.byte_fallback and not described.has_every_byte:
        yield Mismatch("needs all 256 byte tokens for byte fallback")
    yield from flag_mismatches(bundle, facts)
    symbols = [token for token in bundle.added_ids if token not in bundle.special_ids]
    symbols.sort(key=lambda token: not is_word(token, bundle))
    if token := next((token for token in symbols if " " in token), None):
        cause = f"cannot hold the space in {token!r}"
        yield Mismatch(cause, "Remove that token.", "token" if is_word(token, bundle) else "minor")
    fix = _KEEP_SPACES if bundle.spacing.drops_spaces else _NO_PREFIX
    if symbols and described.adds_prefix:
        cause = f"puts a ▁ before the added token in {symbols[0]!r}"
        yield Mismatch(cause, fix, "token" if is_word(symbols[0], bundle) else "minor")
    if described.odd_edge:
        starts = ", and puts a ▁ before a special token that starts a text"
        cause = f"differs in the space prefix or a trailing space, as in {described.odd_edge!r}"
        is_matched = matched_special_tokens(described)
        yield Mismatch(cause + starts if is_matched else cause, fix, "minor")
    yield from described.limits()


def matched_special_tokens(described: PieceModel) -> list[str]:
    """List the special tokens that become user-defined symbols, which it matches in text.

    Where the text after one gets a prefix, they are control symbols, as those with a role are.
    """
    bundle = described.bundle
    if described.prefixes_after_tokens:
        return []
    controls = {bundle.model.unk_token, *bundle.roles.values()}
    return [token for token in bundle.special_ids if token not in controls and " " not in token]
