"""Compare the stages around the model by what they do, wherever their files differ."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import tokenizers

from tokspec.compatibility.change import Change, first_change
from tokspec.compatibility.meanings import IdMatch
from tokspec.compatibility.settings import has_settings
from tokspec.formats.probes import EVERYDAY_TEXTS, UNUSUAL_TEXTS
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json, as_json, normalized, pre_tokenized, steps_in

PROBES = EVERYDAY_TEXTS + UNUSUAL_TEXTS
_FRAGMENTS = (
    *"aZ\u00e91 \t\n\r.,'-_/:$(\u0301\u0915\u093f\u4e2d\u00a0",
    *("the", "Cat", "ABC", "'s", "'LL", "123", "4567890", "  ", "\n\n", "..."),
)
_RANDOM_TEXTS = 1000
_LAST_CHARACTER = 0x1FFFF
_CHARACTERS_AT_ONCE = 256


def word_changes(old: tokenizers.Tokenizer, new: tokenizers.Tokenizer) -> Iterator[Change]:
    """Compare the normalizers and the pre-tokenizers."""
    for stage, run in (("normalizer", normalized), ("pre_tokenizer", pre_tokenized)):
        was, now = getattr(old, stage), getattr(new, stage)
        before, after = steps_in(as_json(was)), steps_in(as_json(now))
        if before == after:
            continue
        texts = _probes(before + after)
        if change := first_change(stage, partial(run, was), partial(run, now), texts):
            yield change
        elif _replacements(before) != _replacements(after):  # It may match only in rare texts.
            yield Change(stage, _replacements(before), _replacements(after))


def _replacements(steps: list[Json]) -> dict[str, str]:
    return {_pattern(step): step["content"] for step in steps if step["type"] == "Replace"}


def _pattern(step: Json) -> str:
    return str(next(iter(step["pattern"].values())))


def _probes(steps: list[Json]) -> Iterator[str]:
    """Yield texts to try: plain ones, the patterns' own words, mixtures, every character."""
    yield from PROBES
    for pattern in (_pattern(step) for step in steps if "pattern" in step):
        literal = re.sub(r"\\[pP]\{\w+\}|[\\?*+^$()\[\]]", "", pattern.replace(r"\d", "1"))
        yield from (f"a {part} b{part}c" for part in (pattern, *literal.split("|")))
    generator = random.Random(0)
    for _ in range(_RANDOM_TEXTS):
        yield "".join(generator.choices(_FRAGMENTS, k=8))
    for start in range(0, _LAST_CHARACTER, _CHARACTERS_AT_ONCE):
        if not 0xD800 <= start < 0xE000:  # Surrogates are no text.
            yield "a".join(map(chr, range(start, start + _CHARACTERS_AT_ONCE)))


def post_processor_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    for texts in (["A"], ["A", "B"]):
        if (before := _template(old, texts)) != (after := _template(new, texts)):
            yield Change("post_processor", before, after, " + ".join(texts))
            return
    trimmed, trims = _trims_offsets(old), _trims_offsets(new)
    if trimmed != trims:
        yield Change("post_processor.trim_offsets", trimmed, trims, breaks_model=False)


def _template(bundle: Bundle, texts: list[str]) -> str:
    """Write what the post-processor adds around the texts as a template."""
    stand_in = tokenizers.Tokenizer(tokenizers.models.WordLevel({"$A": 0, "$B": 1}, "$A"))
    stand_in.post_processor = bundle.backend.post_processor
    encoding = stand_in.encode(*(f"${text}" for text in texts))
    slots = zip(encoding.ids, encoding.tokens, encoding.special_tokens_mask, strict=True)
    # The model gets the id, whatever name the post-processor has for it.
    names = [bundle.backend.id_to_token(n) if is_added else text for n, text, is_added in slots]
    uses_types = "token_type_ids" in bundle.config.get("model_input_names", ())
    typed = zip(names, encoding.type_ids, strict=True)
    return " ".join(f"{name}:{kind}" if kind and uses_types else str(name) for name, kind in typed)


def _trims_offsets(bundle: Bundle) -> bool:
    return any(step.get("trim_offsets") for step in bundle.steps("post_processor"))


def decoder_changes(old: Bundle, new: Bundle, match: IdMatch) -> Iterator[Change]:
    """Compare the decoders on the tokens that both vocabularies have."""
    before, after = old.steps("decoder"), new.steps("decoder")
    if not (has_settings(old) and has_settings(new)):  # A vocab.txt cannot say this.
        before, after = ([step | {"cleanup": None} for step in each] for each in (before, after))
    if before == after:
        return

    def shared_ids(text: str) -> list[int]:
        ids = old.encode(text).ids
        return [number for number in ids if number in match.new_ids]

    change = first_change(
        "decoder",
        lambda text: old.backend.decode(shared_ids(text), False),
        lambda text: new.backend.decode([match.new_ids[n] for n in shared_ids(text)], False),
        [*PROBES, "Yes , it 's so . Do n't !", *(f"a {token} b" for token in old.added_ids)],
    )
    if change:
        yield replace(change, breaks_model=bool(before))
