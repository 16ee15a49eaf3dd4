"""Write out what `chat_template: chatml` stands for: the template, its tokens and its parser.

On Llama 3, that is as if the spec said:

    chat_template: "{{- '<|begin_of_text|>' }}..."
    response_template: {...}
    special_tokens:
      additional_special_tokens: [<|im_start|>, <|im_end|>]
      eos_token: <|im_end|>
      pad_token: <|end_of_text|>

The stored spec has these values, so a later release builds the same folder from it.
"""

import json
import re
from collections.abc import Iterator
from itertools import takewhile

from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.crashes import find_crashes
from tokspec.pipeline.ctc import without_line_ends
from tokspec.pipeline.describe import spec_of
from tokspec.pipeline.hf import Json
from tokspec.pipeline.pipeline import Pipeline
from tokspec.progress import Progress
from tokspec.spec.schema.chat import CHATML, CHATML_FILE, reply_templates
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.templates import slots_of, token_named
from tokspec.spec.schema.tokens import SpecialTokens, Token
from tokspec.spec.tree import Problem, from_python, refuse_any
from tokspec.spec.validation import find_conflicts

_START, _END, _PAD = "<|im_start|>", "<|im_end|>", "<|pad|>"


def with_chatml(spec: Spec, base: Bundle | None, progress: Progress) -> Spec:
    """Return the spec as it is, unless one of its templates is `chatml`."""
    if CHATML not in spec.chat_templates.values():
        return spec
    own = spec_of(base) if base else spec
    spec = spec.replace(special_tokens=_with_markers(spec, own.special_tokens.roles))
    roles = spec.special_tokens.roles_over(own.special_tokens.roles)
    stages = {stage: getattr(own, stage) for stage in STAGES if not spec.is_set(stage)}
    pipeline = Pipeline.of(spec.replace(**stages))
    refuse_any([*find_conflicts(spec), *find_crashes(pipeline)])
    refuse_any(_lost_line_ends(spec, pipeline))

    if (end := roles.get("eos_token", _END)) != _END:
        progress.note(
            f"chatml ends each turn with the eos_token, which here is {end}. "
            f"For the usual {_END}, set special_tokens.eos_token to that."
        )
    if reply_templates(spec.chat_templates) == {CHATML}:
        spec = spec.with_defaults(response_template=_response_template(end))
    text = _opening(pipeline, roles, base) + CHATML_FILE.read_text("utf-8")
    named = {name: text if each == CHATML else each for name, each in spec.chat_templates.items()}
    return spec.replace(chat_template=text if spec.chat_template == CHATML else named)


def _with_markers(spec: Spec, old_roles: dict[str, str]) -> SpecialTokens:
    """Add the two markers, make the second the eos_token, and find a pad_token if there is none."""
    special, origin = spec.special_tokens, spec.origin("chat_template")

    def token(text: str) -> Token:
        # A renamed slot may absorb white space, as Phi-3's do, and so the template's line ends.
        flags = {"lstrip": False, "rstrip": False} if text in special.rename.values() else {}
        return Token.model_validate(from_python({"content": text, **flags}, origin))

    if _START not in (each.content for each in spec.named_tokens()):
        special = special.followed_by(token(_START))
    is_users_eos = special.is_set("eos_token") and not special.origin("eos_token").is_preset
    old_eos = old_roles.get("eos_token")
    # Another default template would end its turns with the new token too.
    is_needed_elsewhere = old_eos and spec.chat_templates.get("default", CHATML) != CHATML
    if not (is_users_eos or is_needed_elsewhere) and old_eos != _END:
        special = special.followed_by(token(_END)).replace(eos_token=token(_END))
    if "pad_token" in old_roles:
        return special
    # No chat has the old end token, so it can pad, and needs no new row.
    is_free = old_eos != special.roles_over(old_roles).get("eos_token")
    return special.with_defaults(pad_token=token(old_eos if old_eos and is_free else _PAD))


def _lost_line_ends(spec: Spec, pipeline: Pipeline) -> Iterator[Problem]:
    words = without_line_ends(pipeline).words_function()
    with_line_end, *without = ("".join(words(text)) for text in ("a\nb", "a b", "ab"))
    if with_line_end in without and not spec.lossy:
        yield Problem(
            spec.origin("chat_template"),
            "chatml puts a line end after each role, and this pipeline drops line ends. Its "
            "replies could not be decoded or parsed.",
            "Start from a tokenizer for causal models, such as gpt2 or llama2. If the model only "
            "reads chats, as a classifier does, write `lossy: true`.",
        )


def _opening(pipeline: Pipeline, roles: dict[str, str], base: Bundle | None) -> str:
    """Write the tokens that start a plain text, such as BOS. A chat gets no post-processor."""
    framings = map(slots_of, pipeline.post_processor)
    slots = [slot for each in framings for slot in each.get("single", each.get("cls", []))]
    before = takewhile(lambda slot: not slot.is_text, slots)
    text = "".join(token_named(slot.name, roles) for slot in before)
    if not text and base and "bos_token" in base.chat_templates.get("default", ""):
        text = roles.get("bos_token", "")  # DeepSeek leaves it to the template.
    return text and f"{{{{- {json.dumps(text, ensure_ascii=False)} }}}}\n"


def _response_template(end: str) -> Json:
    """Describe a reply for `parse_response`.

    The parser keeps only the last run of text outside the tags. So the tags take the white space
    around them, and the end token takes the padding after it. A reply may also mention a tag, so
    reasoning opens only at its start, and a call's tags count only around a JSON object.
    """
    end_pattern = re.escape(end) + ".*"
    return {
        "defaults": {"role": "assistant", "content": ""},
        # A tokenizer of SentencePiece's kind may decode a space after a special token.
        "start_anchor_pattern": re.escape(_START) + r" ?assistant\n",
        "fields": {
            "reasoning_content": {
                "open_pattern": r"^\s*<think>",
                "close_pattern": r"</think>\n*|" + end_pattern,
            },
            "tool_calls": {
                "open_pattern": r"\s*<tool_call>(?=\s*\{)",
                "close_pattern": r"(?<=[}\s])</tool_call>\s*",
                "repeats": True,
                "content": "json",
                "transform": {"type": "function", "function": "{content}"},
            },
            "content": {"close_pattern": end_pattern, "content_args": {"strip": False}},
        },
    }
