"""Between a base's files and its vocabulary. Whatever the spec does not touch is handed on."""

from typing import Any

from tokenizers import processors

from tokspec.base.describe import SETTINGS
from tokspec.pipeline import assemble, hf
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import ROLES, Token
from tokspec.spec.writing import to_data

_REWRITTEN = {"additional_special_tokens", "added_tokens_decoder", "add_prefix_space", *ROLES}


def rebuild(
    base: Bundle,
    written: Spec,
    spec: Spec,
    vocabulary: Vocabulary,
    fillers: list[str],
    new_ids: dict[int, int],
) -> Bundle:
    """`vocabulary` has every token in its final place, and `new_ids` leads there from the base."""
    id_of = {text: number for number, text in enumerate(vocabulary.tokens)}
    added = assemble.added_tokens(spec, [Token(content=text) for text in fillers], id_of)
    roles = spec.special_tokens.roles
    if written.is_set("post_processor"):
        steps = (assemble.post_processor(step, roles, id_of) for step in spec.post_processor)
        post_processor = hf.as_json(hf.chain(processors, steps))
    else:
        post_processor = _renumbered(base.tokenizer_json["post_processor"], new_ids)
    size = _model_size(base, spec, vocabulary.tokens, added)
    inside = Vocabulary(vocabulary.tokens[:size], vocabulary.merges, [], vocabulary.scores[:size])
    stages = (stage for stage in STAGES if stage != "post_processor")
    tokenizer = {
        **base.tokenizer_json,
        **{stage: hf.as_json(getattr(hf, stage)(spec)) for stage in stages},
        "added_tokens": added,
        "post_processor": post_processor,
        "model": assemble.model_json(spec.model, inside),
    }
    listed = [
        *base.config.get("additional_special_tokens", ()),
        *base.roles.values(),
        *written.special_tokens.rename.values(),
        *(token.content for token in written.special_tokens.tokens()),
        *fillers,
    ]
    special = {entry["content"] for entry in added if entry["special"]}.difference(roles.values())
    additional = [text for text in dict.fromkeys(listed) if text in special]
    return assemble.portable(tokenizer, roles, additional, _settings(base, written, spec))


def _settings(base: Bundle, written: Spec, spec: Spec) -> dict[str, Any]:
    stated = {key for key in SETTINGS if written.is_set(key)}
    if written.is_set("post_processor"):
        stated.add("model_input_names")
    kept = {key: value for key, value in base.config.items() if key not in _REWRITTEN}
    return kept | {key: to_data(getattr(spec, key)) for key in SETTINGS if key in stated}


def _model_size(base: Bundle, spec: Spec, tokens: list[str], added: list[dict[str, Any]]) -> int:
    """How many of the tokens the model itself holds. The rest are added tokens alone.

    WordPiece would find an added word at the start of longer words, and so cut them anew.
    """
    is_special = {entry["content"]: entry["special"] for entry in added}
    size = len(tokens)
    for number in reversed(range(len(tokens))):
        text = tokens[number]
        if text not in is_special or text in base.model.ids or text == spec.model.unk_token:
            break
        if text in base.added_ids or (spec.model.type == "WordPiece" and not is_special[text]):
            size = number
    return size


def _renumbered(step: dict[str, Any] | None, new_ids: dict[int, int]) -> dict[str, Any] | None:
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
        step["processors"] = [_renumbered(each, new_ids) for each in step["processors"]]
    return step
