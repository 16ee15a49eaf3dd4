"""Find pipelines that `tokenizers` accepts, and then crashes on with ordinary text."""

import string
from collections.abc import Iterator

from tokenizers import normalizers

from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.components import STAGES, Patterned, Replace, StripDecoder
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem

_INSERTED = "\ufdd2"


def find_crashes(pipeline: Pipeline) -> Iterator[Problem]:
    for index, step in enumerate(pipeline.normalizer):
        later = {other.type for other in pipeline.normalizer[index + 1 :]}
        is_rewritten = pipeline.is_byte_level or later - {"Replace", "Prepend"}
        if is_rewritten and isinstance(step, Replace) and _inserts_at_the_start(step):
            yield Problem(
                step.origin("regex"),
                f"the regex {step.regex} can match nothing at the start of a text, and the "
                "tokenizers library crashes in the next step on what is inserted there.",
                "Make it match at least one character (+ for *), or use Prepend.",
            )
    is_joined = False
    for decoder in pipeline.decoder:
        if isinstance(decoder, StripDecoder) and decoder.right:
            strips_a_space_twice = decoder.content == " " and decoder.left + decoder.right > 1
            if is_joined or strips_a_space_twice:
                yield Problem(
                    decoder.origin("right"),
                    "the tokenizers library crashes when Strip meets a text shorter than `right`.",
                    r"Strip the end with {type: Replace, regex: ' \z', content: ''}.",
                )
        is_joined = is_joined or decoder.type in ("Fuse", "ByteLevel")


def own_regexes(spec: Spec) -> list[str]:
    """List each regex that the spec itself writes, with its file and line."""
    steps = (*spec.normalizer, *spec.pre_tokenizer, *spec.decoder)
    return [
        f"{step.regex} ({step.origin('regex')})"
        for step in steps
        if isinstance(step, Patterned) and step.regex and not step.origin("regex").is_preset
    ]


def saved_regexes(bundle: Bundle) -> list[str]:
    patterns = (step.get("pattern", {}) for stage in STAGES for step in bundle.steps(stage))
    return [pattern["Regex"] for pattern in patterns if "Regex" in pattern]


def _inserts_at_the_start(step: Replace) -> bool:
    marking = hf.component(normalizers, step.replace(content=_INSERTED))
    probes = string.printable + (step.regex or "")
    return bool(step.content) and any(
        marking.normalize_str(probe).startswith(_INSERTED + probe) for probe in probes
    )
