"""The post-processor of tokenizer.json, which holds the id of each token that it adds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tokenizers import processors

from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.hf import Json
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.components import Framing, PostProcessor, TemplateProcessing
from tokspec.spec.schema.templates import Slot, slots_of, token_named


class Frame(NamedTuple):
    """The ids that the post-processor puts around one text."""

    before: list[int]
    after: list[int]

    @classmethod
    def of(cls, bundle: Bundle) -> "Frame":
        encoding = bundle.backend.encode("a")
        ids, is_added = encoding.ids, encoding.special_tokens_mask
        start = is_added.index(0) if 0 in is_added else len(ids)
        after = zip(ids[start:], is_added[start:], strict=True)
        return cls(ids[:start], [number for number, added in after if added])


def post_processor_json(pipeline: Pipeline, id_of: Mapping[str, int]) -> Json | None:
    roles = pipeline.special_tokens.roles
    steps = (_component(step, roles, id_of) for step in pipeline.post_processor)
    return hf.as_json(hf.chain(processors, steps))


def _component(step: PostProcessor, roles: dict[str, str], id_of: Mapping[str, int]) -> Any:
    templates = {
        key: [slot._replace(name=token_named(slot.name, roles)) for slot in slots]
        for key, slots in slots_of(step).items()
    }
    if isinstance(step, Framing):
        sep, cls = templates["sep"][0].name, templates["cls"][0].name
        flags = {key: value for key, value in step if isinstance(value, bool)}
        return getattr(processors, step.type)((sep, id_of[sep]), (cls, id_of[cls]), **flags)
    if isinstance(step, TemplateProcessing):
        # Through JSON, as the library's template syntax cannot write a token with a colon or a $.
        template = processors.TemplateProcessing()
        template.__setstate__(to_json(template_json(templates["single"], templates["pair"], id_of)))
        return template
    return hf.component(processors, step)


def template_json(single: list[Slot], pair: list[Slot], id_of: Mapping[str, int]) -> Json:
    def piece(slot: Slot) -> Json:
        kind, name = ("Sequence", slot.name[1]) if slot.is_text else ("SpecialToken", slot.name)
        return {kind: {"id": name, "type_id": slot.type_id}}

    names = sorted({slot.name for slot in single + pair if not slot.is_text})
    return {
        "type": "TemplateProcessing",
        "single": list(map(piece, single)),
        "pair": list(map(piece, pair)),
        "special_tokens": {n: {"id": n, "ids": [id_of[n]], "tokens": [n]} for n in names},
    }


def framing_template(before: str | None, after: str | None, ids: Mapping[str, int]) -> Json | None:
    """Make a template that puts a token such as BOS before each text, and one after it."""
    first, second = ([Slot(n) for n in (before, text, after) if n] for text in ("$A", "$B"))
    return template_json(first, first + second, ids) if before or after else None


def with_prefix_space(step: Json | None, adds_space: bool) -> Json | None:
    """Set `add_prefix_space` on each post-processor that trims offsets."""
    if step and "processors" in step:
        return step | {"processors": [with_prefix_space(s, adds_space) for s in step["processors"]]}
    return step | {"add_prefix_space": adds_space} if step and step.get("trim_offsets") else step


def renumbered(step: Json | None, new_ids: dict[int, int]) -> Json | None:
    if step is None:
        return None
    step = dict(step)
    for key in step.keys() & {"cls", "sep"}:
        text, number = step[key]
        step[key] = [text, new_ids.get(number, number)]
    if "special_tokens" in step:
        step["special_tokens"] = {
            name: {**entry, "ids": [new_ids.get(number, number) for number in entry["ids"]]}
            for name, entry in step["special_tokens"].items()
        }
    if "processors" in step:
        step["processors"] = [renumbered(each, new_ids) for each in step["processors"]]
    return step
