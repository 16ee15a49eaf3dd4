"""Check that the tokenizer fits the model beside it."""

from collections.abc import Iterator

from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json

_TEXT_SECTIONS = ("text_config", "decoder", "generator", "thinker_config", "language_config")


def text_part(config: Json) -> Json:
    """Return the section of a config that describes the language model, which may be nested."""
    nested = (text_part(config[key]) for key in _TEXT_SECTIONS if isinstance(config.get(key), dict))
    return next((part for part in nested if "vocab_size" in part), config)


def check_model(config: Json, bundle: Bundle) -> Iterator[Finding]:
    model = config | text_part(config)
    rows = model.get("vocab_size")
    if isinstance(rows, int) and rows < bundle.size:
        cause = (
            f"the tokenizer has {bundle.size:,} ids, but vocab_size in config.json is {rows:,}: "
            f"{bundle.backend.id_to_token(rows)!r} (id {rows}) would crash the model."
        )
        fix = "Give the model more rows, with `tokspec resize` or resize_token_embeddings."
        # Some models that are past pre-training, such as BART's, have no row for the mask.
        only_mask = bundle.vocabulary.tokens[rows:] == [bundle.roles.get("mask_token")]
        yield (warning if only_mask else error)("model-size", cause, fix)
    for role in ("bos_token", "eos_token", "pad_token"):
        listed, token = model.get(f"{role}_id"), bundle.roles.get(role)
        numbers = listed if isinstance(listed, list) else [listed]
        if token and listed is not None and bundle.added_ids[token] not in numbers:
            real = bundle.added_ids[token]
            cause = f"{role}_id is {listed} in config.json, but {token} has id {real}."
            fix = f"Set {role}_id to {real} if that token is meant."
            yield warning("model-ids", cause, fix, token)
