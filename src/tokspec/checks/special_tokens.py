"""Check that special and added tokens encode and decode as themselves."""

from collections.abc import Iterable, Iterator
from functools import partial

from tokspec.checks.ctc import as_ctc_reads, ctc_step, decode_as_text
from tokspec.checks.findings import REWRITE, Finding, error, first_few, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import normalized

_MAX_FINDINGS = 10


def check_tokens(bundle: Bundle) -> Iterator[Finding]:
    listed = [*bundle.roles.values(), *bundle.config.get("additional_special_tokens", ())]
    tokens = dict.fromkeys([*bundle.added_ids, *listed])
    faults = [*filter(None, (_check_token(bundle, token) for token in tokens))]
    faults += _check_normalized(bundle)
    # The errors of the last ids are kept, so that a base's many cannot hide that of a new token.
    yield from sorted(faults, key=lambda finding: finding.severity == "error")[-_MAX_FINDINGS:]
    yield from _check_absorbed_spaces(bundle)
    yield from _check_roles(bundle)


def check_listed_tokens(bundle: Bundle, listed: Iterable[str]) -> Iterator[Finding]:
    """Check that each token that the config names is an added token of tokenizer.json."""
    absent = [text for text in dict.fromkeys(listed) if text not in bundle.added_ids]
    if unknown := [text for text in absent if text not in bundle.model.ids]:
        cause = (
            f"the config names {first_few(unknown)}, which tokenizer.json lacks. transformers "
            "makes up a new id, and other readers split it up."
        )
        yield error("special-tokens", cause, f"Correct a misspelt name. {REWRITE}", unknown[0])
    if unmatched := [text for text in absent if text in bundle.model.ids]:
        cause = (
            f"the config names {first_few(unmatched)}, which the added_tokens of tokenizer.json "
            "lack, so only transformers finds them in a text."
        )
        yield warning("special-tokens", cause, REWRITE, unmatched[0])


def _check_token(bundle: Bundle, token: str) -> Finding | None:
    backend = bundle.backend
    encoding = bundle.encode(token)
    if encoding.ids != [backend.token_to_id(token)]:
        cause = f"{token!r} encodes as {encoding.tokens}, not as its own id."
        fix = "List it as a token, with `normalized: false` if it collides with another."
        found = [bundle.vocabulary.tokens[number] for number in encoding.ids]
        if len(found) == 1 and found[0] in bundle.added_ids and found[0] != bundle.model.unk_token:
            cause = f"{token!r} gets the id of {found[0]!r}, since the normalizer makes them equal."
            fix = "Keep one of them, or set `normalized: false` on both."
        return error("special-tokens", cause, fix, token)
    decoded = backend.decode(encoding.ids, skip_special_tokens=False)
    if backend.decoder is None or decoded == token:
        return None
    normalized = backend.normalizer.normalize_str(token) if backend.normalizer else token
    # At a token's edge the marker is meant as a space, as in Gemma's ▁▁ and Code Llama's ▁<PRE>.
    bare = token.strip(bundle.spacing.marker or "")
    forms = [as_ctc_reads(bundle, form).split() for form in (token, normalized, bare)]
    if as_ctc_reads(bundle, decoded).split() in forms:
        return None
    report = warning if "▁" in token else error
    fix = "Choose a token without the characters that the decoder rewrites."
    return report("token-decoding", f"{token!r} decodes as {decoded!r}.", fix, token)


def _check_normalized(bundle: Bundle) -> Iterator[Finding]:
    """Find the faults of a token that is looked for in the normalized text."""
    backend, normalize = bundle.backend, partial(normalized, bundle.backend.normalizer)
    if not backend.normalizer:
        return
    for token in (each for each in bundle.added_tokens if each.normalized):
        text = token.content
        if bundle.encode(text).ids != [token.id]:
            continue  # That has its own finding.
        if normalize(text) not in normalize(f"a {text}"):
            cause = f"{text!r} matches only at the start of a text, as the normalizer adds to it."
            fix = "Set `normalized: false` on it, or use no Prepend."
            yield (error if token.special else warning)("special-tokens", cause, fix, text)
        elif token.special and backend.decode([token.id]).strip():
            cause = f"skip_special_tokens keeps {text!r}, which normalizes to {normalize(text)!r}."
            fix = "Set `normalized: false` on it, or use a text that the normalizer leaves alone."
            yield warning("special-tokens", cause, fix, text)


def _check_absorbed_spaces(bundle: Bundle) -> Iterator[Finding]:
    """Find an added word that absorbs a space which decoding does not restore."""
    stripping = [t for t in bundle.added_tokens if (t.lstrip or t.rstrip) and not t.special]
    for token in stripping:
        text = f"a {token.content} a"
        ids = bundle.encode(text).ids
        decoded = decode_as_text(bundle, ids)
        if not bundle.is_unknown(text) and len(decoded.split()) < len(text.split()):
            flags = " and ".join(flag for flag in ("lstrip", "rstrip") if getattr(token, flag))
            cause = f"{text!r} decodes as {decoded!r}, because the token has {flags}."
            fix = "CTC always absorbs them." if ctc_step(bundle) else f"Turn {flags} off."
            yield warning("token-decoding", cause, fix, token.content)
            return


def _check_roles(bundle: Bundle) -> Iterator[Finding]:
    roles, framed = bundle.roles, bundle.backend.encode("").tokens
    if framed[:2] == [roles.get("bos_token")] * 2 and roles["bos_token"] != roles.get("eos_token"):
        cause = f"the post-processor adds BOS twice: '' gives {framed}."
        yield warning("doubled-bos", cause, "Name it once in the template.")
    if "pad_token" in roles and roles["pad_token"] == roles.get("eos_token"):
        cause = (
            f"pad_token and eos_token are both {roles['pad_token']}. Data collators ignore "
            "padding, so a model would never learn to stop."
        )
        yield warning("pad-is-eos", cause, "Give pad_token a token of its own.")
