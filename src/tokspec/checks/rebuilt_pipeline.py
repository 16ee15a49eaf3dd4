"""transformers encodes as tokenizer.json says.

A model's own tokenizer class takes only the vocabulary from that file. It builds the other stages
anew, from its code and from the config.
"""

from collections.abc import Iterator

from tokspec.checks.findings import REWRITE, Finding, error, warning
from tokspec.checks.round_trip import AWKWARD_TEXTS
from tokspec.formats import families, vocab_files
from tokspec.formats.tokenizer_files import (
    Json,
    TokenizerFiles,
    byte_level,
    sequence,
    shell,
    split_step,
)
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import words_function
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_EVERYDAY_TEXTS = ("The cat sat.", "It cost 2000 in 1999", "Schön", "I'M here.\nNext(line)", "北京")
_ODD_TEXTS = (*AWKWARD_TEXTS, "a  1", "e\u0301")

_QWEN2 = NAMED_PATTERNS["cl100k"].replace("{1,3}", "")
_QWEN3_5 = _QWEN2.replace(r"?\p{L}+", r"?[\p{L}\p{M}]+").replace(r"[^\s\p{L}", r"[^\s\p{L}\p{M}")
# Beside these model types, AutoTokenizer of transformers 5 ignores the stated class.
_IMPOSED = {"qwen2": _QWEN2, "qwen3_5": _QWEN3_5, "qwen3_5_moe": _QWEN3_5}


def check_class(saved: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    if not (saved.is_whole and saved.has_folder):
        return
    if rebuilt := _rebuilt(saved, bundle):
        stages, cause, fix = rebuilt
        for texts, report in ((_EVERYDAY_TEXTS, error), (_ODD_TEXTS, warning)):
            if what := difference(bundle, stages, texts):
                yield report("rebuilt-pipeline", f"{cause}: {what}", fix)
                break
    yield from _check_framing(saved, bundle)


def difference(
    bundle: Bundle, stages: Json, texts: tuple[str, ...] = _EVERYDAY_TEXTS + _ODD_TEXTS
) -> str | None:
    """A text that gets other tokens when these stages stand before the model."""
    model = bundle.backend.model
    cutters = words_function(bundle.backend), words_function(shell(stages))
    for text in texts:
        ours, theirs = (
            [token.value for word in cut(text) for token in model.tokenize(word)] for cut in cutters
        )
        if ours != theirs:
            return f"{text!r} gives {theirs}, not {ours}."
    return None


def _rebuilt(saved: TokenizerFiles, bundle: Bundle) -> tuple[Json, str, str] | None:
    """The stages that transformers would use, why, and the mend."""
    config, kind = saved.config, bundle.tokenizer_json["model"]["type"]
    family, model_type = families.family_of(config, saved.model_config), saved.model_type
    adds_space = bool(config.get("add_prefix_space"))
    name = families.class_name(config, saved.model_config)
    cause = f"transformers 5 rebuilds the pipeline as that of {name}"
    if kind == "BPE" and (model_type in _IMPOSED or family.name == "qwen2"):
        steps = [split_step(_IMPOSED.get(model_type, _QWEN2)), byte_level(adds_space, False)]
        stages = {"normalizer": {"type": "NFC"}, "pre_tokenizer": sequence("pretokenizers", steps)}
        if model_type not in _IMPOSED:
            return stages, cause, REWRITE
        cause = f"beside a {model_type} config.json, AutoTokenizer uses Qwen's own pipeline"
        return stages, cause, "Load it with PreTrainedTokenizerFast.from_pretrained instead."
    if kind == "BPE" and family.name in ("gpt2", "roberta"):
        return {"pre_tokenizer": byte_level(adds_space)}, cause, REWRITE
    if kind == "WordPiece" and family.name == "bert":
        cause += ", with do_lower_case and strip_accents from the config"
        return vocab_files.bert_stages(config), cause, REWRITE
    first = bundle.tokenizer_json["pre_tokenizer"] or {}
    if config and first.get("type") == "ByteLevel":
        stages = bundle.tokenizer_json | {"pre_tokenizer": first | {"add_prefix_space": adds_space}}
        return stages, "transformers 4.57 takes add_prefix_space from the config", REWRITE
    return None


def _check_framing(saved: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    ids = bundle.backend.encode("a").ids
    for role, edge in (("bos_token", ids[:1]), ("eos_token", ids[-1:])):
        stated, token = saved.config.get(f"add_{role}"), bundle.roles.get(role)
        if token and stated is not None and stated != (edge == [bundle.added_ids[token]]):
            what = (
                f"add_{role} is {str(stated).lower()} in the config, but tokenizer.json encodes "
                f"'a' as {ids}. Which of them holds depends on the class and the version."
            )
            yield warning("files", what, f"Make the post-processor do what you want. {REWRITE}")
