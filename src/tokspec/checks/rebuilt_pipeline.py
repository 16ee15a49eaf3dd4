"""transformers encodes as tokenizer.json says.

A model's own tokenizer class takes only the vocabulary from that file. It builds the other stages
anew, from its code and from the config.
"""

from collections.abc import Iterator

from tokspec.checks.findings import REWRITE, Finding, error, warning
from tokspec.formats import families
from tokspec.formats.probes import EVERYDAY_TEXTS, UNUSUAL_TEXTS, first_difference
from tokspec.formats.tokenizer_files import TokenizerFiles, byte_level_step, sequence, split_step
from tokspec.formats.vocab_txt import bert_stages
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_QWEN2 = NAMED_PATTERNS["cl100k"].replace("{1,3}", "")
_QWEN3_5 = _QWEN2.replace(r"?\p{L}+", r"?[\p{L}\p{M}]+").replace(r"[^\s\p{L}", r"[^\s\p{L}\p{M}")
# Beside these model types, AutoTokenizer of transformers 5 ignores the config's class.
_IMPOSED = {"qwen2": _QWEN2, "qwen3_5": _QWEN3_5, "qwen3_5_moe": _QWEN3_5}


def check_rebuilt_pipeline(files: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    if rebuilt := _rebuilt(files, bundle):
        stages, cause, fix = rebuilt
        for texts, report in ((EVERYDAY_TEXTS, error), (UNUSUAL_TEXTS, warning)):
            if difference := first_difference(bundle, stages, texts):
                yield report("rebuilt-pipeline", f"{cause}: {difference}", fix)
                return


def _rebuilt(files: TokenizerFiles, bundle: Bundle) -> tuple[Json, str, str] | None:
    """The stages that transformers would use, the cause and the fix."""
    config, kind, family = files.config, bundle.model.type, families.family_of(files)
    model_type = str(files.model_config.get("model_type"))
    adds_space = bool(config.get("add_prefix_space"))
    cause = f"transformers 5 rebuilds the pipeline as that of {families.class_name(files)}"
    if kind == "BPE" and (model_type in _IMPOSED or family.name == "qwen2"):
        steps = [split_step(_IMPOSED.get(model_type, _QWEN2)), byte_level_step(adds_space, False)]
        stages = {"normalizer": {"type": "NFC"}, "pre_tokenizer": sequence("pretokenizers", steps)}
        if model_type not in _IMPOSED:
            return stages, cause, REWRITE
        cause = f"beside a {model_type} config.json, AutoTokenizer uses Qwen's own pipeline"
        return stages, cause, "Load it with PreTrainedTokenizerFast.from_pretrained instead."
    if kind == "BPE" and family.name in ("gpt2", "roberta"):
        return {"pre_tokenizer": byte_level_step(adds_space)}, cause, REWRITE
    if kind == "WordPiece" and family.name == "bert":
        cause += ", with do_lower_case and strip_accents from the config"
        return bert_stages(config), cause, REWRITE
    first = bundle.tokenizer_json["pre_tokenizer"] or {}
    if config and first.get("type") == "ByteLevel":
        stages = bundle.tokenizer_json | {"pre_tokenizer": first | {"add_prefix_space": adds_space}}
        return stages, "transformers 4.57 takes add_prefix_space from the config", REWRITE
    return None
