"""The runtimes that read tokenizer.json themselves: transformers.js and `tokenizers` 1.0."""

from collections.abc import Iterator

from tokspec import bytelevel
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.added_tokens import flag_mismatches
from tokspec.runtimes.facts import Facts, Mismatch


def transformers_js_mismatches(bundle: Bundle, facts: Facts) -> Iterator[Mismatch]:
    for stage, components in facts.lacks.items():
        for values in components:
            if any(values.items() <= step.items() for step in bundle.steps(stage)):
                shown = ", ".join(f"{key}: {value}" for key, value in values.items())
                yield Mismatch(f"lacks the {stage} {{{shown}}}", "Use another in its place.")
    yield from _misread_patterns(bundle, facts)
    yield from flag_mismatches(bundle, facts)


def tokenizers_1_mismatches(bundle: Bundle, facts: Facts) -> Iterator[Mismatch]:
    for what, fix in _refused(bundle):
        yield Mismatch(f"refuses {what}", fix)
    yield from _misread_patterns(bundle, facts)


def _misread_patterns(bundle: Bundle, facts: Facts) -> Iterator[Mismatch]:
    for step in (*bundle.steps("normalizer"), *bundle.steps("pre_tokenizer")):
        pattern = step.get("pattern", {}).get("Regex", "")
        for part in dict.fromkeys(facts.misread_parts(pattern)):
            cause = f"reads the {part} in the pattern of a {step['type']} differently"
            yield Mismatch(cause, r"Write it with classes such as \p{L}, and with no flags.")


def _refused(bundle: Bundle) -> Iterator[tuple[str, str]]:
    model, steps = bundle.model, bundle.steps("pre_tokenizer")
    types = [step["type"] for step in steps]
    if "ByteLevel" in types and model.type != "BPE":
        yield f"ByteLevel before a {model.type} model", "Use BPE, or Metaspace."
    if "Metaspace" in types[1:]:
        place = types.index("Metaspace", 1)
        before = " and ".join(types[:place])
        if before != "WhitespaceSplit" or steps[place]["prepend_scheme"] != "always":
            yield f"Metaspace after {before}", "Put Metaspace first, in a new tokenizer."
    if model.dropout:
        yield "BPE dropout", "Save it without dropout, and set that only while training a model."
    if model.type == "BPE":
        missing = [token for token in bytelevel.FALLBACK_TOKENS if token not in model.ids]
        if model.byte_fallback and 0 < len(missing) < len(bytelevel.FALLBACK_TOKENS):
            yield f"byte fallback that lacks {missing[0]}", "Give it all 256 byte tokens."
        if model.unk_token is not None and model.unk_token not in model.ids:
            what = f"the unknown token {model.unk_token}, which is not in the vocabulary"
            yield what, "Add it to the model's vocabulary, or set unk_token to null there."
    for step in bundle.steps("post_processor"):
        order = [piece["Sequence"]["id"] for piece in step.get("pair", ()) if "Sequence" in piece]
        if "pair" in step and order != ["A", "B"]:
            shown = " ".join(f"${name}" for name in order)
            yield f"a pair template with {shown}", "Name $A and then $B, once each."
