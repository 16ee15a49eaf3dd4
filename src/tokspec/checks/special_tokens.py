"""Special and added tokens work."""

from collections.abc import Iterator

from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline.bundle import Bundle

_MAX_FINDINGS = 10


def check_tokens(bundle: Bundle) -> Iterator[Finding]:
    faults = sorted(_check_each(bundle), key=lambda finding: finding.severity)
    yield from faults[:_MAX_FINDINGS]
    yield from _check_roles(bundle)


def _check_each(bundle: Bundle) -> Iterator[Finding]:
    backend = bundle.backend
    listed = [*bundle.roles.values(), *bundle.config.get("additional_special_tokens", ())]
    for token in dict.fromkeys([*listed, *bundle.added_ids]):
        encoding = backend.encode(token, add_special_tokens=False)
        if encoding.ids != [backend.token_to_id(token)]:
            what = f"{token!r} encodes as {encoding.tokens}, not as its own id."
            fix = "List it as a token, with `normalized: false` if it collides with another."
            yield error("special-tokens", what, fix)
            continue
        decoded = backend.decode(encoding.ids, skip_special_tokens=False)
        normalized = backend.normalizer.normalize_str(token) if backend.normalizer else token
        if backend.decoder is not None and decoded.split() not in (
            token.split(),
            normalized.split(),
        ):
            what = f"{token!r} decodes as {decoded!r}."
            fix = "Choose a token without the characters that the decoder rewrites."
            yield (warning if "▁" in token else error)("token-decoding", what, fix)


def _check_roles(bundle: Bundle) -> Iterator[Finding]:
    roles, framed = bundle.roles, bundle.backend.encode("").tokens
    if framed[:2] == [roles.get("bos_token")] * 2 and roles["bos_token"] != roles.get("eos_token"):
        what = f"the post-processor adds BOS twice: '' gives {framed}."
        yield warning("doubled-bos", what, "Name it once in the template.")
    if "pad_token" in roles and roles["pad_token"] == roles.get("eos_token"):
        what = (
            f"pad_token and eos_token are both {roles['pad_token']}. The stock collators ignore "
            "padding, so a model would never learn to stop."
        )
        yield warning("pad-is-eos", what, "Give pad_token a token of its own.")
