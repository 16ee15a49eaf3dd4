"""Name a model's own tokenizer class in a new folder, where the plain one cannot do its job.

In transformers 5 only GPT-2's and RoBERTa's classes act on `add_prefix_space=True`, and only
Wav2Vec2CTCTokenizer fits a Wav2Vec2Processor. Those classes build their own pipeline around the
vocabulary, so the first two are named only if that is the spec's very pipeline.
"""

from dataclasses import replace

from tokspec import bytelevel
from tokspec.folders import FEATURE_EXTRACTOR
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.hf import Json

CTC_CLASS = "Wav2Vec2CTCTokenizer"

# A role that the config leaves out would get the class's own token, as a new id.
_GPT2_ROLES = ("bos_token", "eos_token", "unk_token")
_CTC_ROLES = (*_GPT2_ROLES, "pad_token")
_ROBERTA_ROLES = (*_CTC_ROLES, "cls_token", "sep_token", "mask_token")
_AUDIO = {
    "feature_extractor_type": "Wav2Vec2FeatureExtractor",
    "processor_class": "Wav2Vec2Processor",
    "sampling_rate": 16_000,
}


def with_model_class(bundle: Bundle) -> Bundle:
    if settings := _ctc_settings(bundle):
        files = {"vocab.json": to_json(bundle.model.ids), FEATURE_EXTRACTOR: to_json(_AUDIO)}
        return replace(bundle, config=bundle.config | settings, extra_files=files)
    if settings := _byte_level_settings(bundle):
        return replace(bundle, config=bundle.config | settings)
    return bundle


def fits_named_class(bundle: Bundle, config: Json) -> bool:
    """Tell whether a config names GPT-2's or RoBERTa's class exactly as a new folder would."""
    settings = _byte_level_settings(bundle)
    return settings is not None and settings.items() <= config.items()


def _types(bundle: Bundle, stage: str) -> list[str]:
    return [step["type"] for step in bundle.steps(stage)]


def _missing(bundle: Bundle, roles: tuple[str, ...]) -> Json:
    return {role: None for role in roles if role not in bundle.roles}


def _ctc_settings(bundle: Bundle) -> Json | None:
    """Return the settings for the CTC class if it fits: single characters, and | for a space."""
    if _types(bundle, "decoder") != ["CTC"] or bundle.steps("post_processor"):
        return None
    [ctc], model = bundle.steps("decoder"), bundle.model
    has_delimiter = (
        ctc["word_delimiter_token"] == "|" and "|" in bundle.backend.encode("a b").tokens
    )
    is_by_character = all(len(token) == 1 for token in model.ids.keys() - bundle.added_ids)
    has_blank = ctc["pad_token"] == bundle.roles.get("pad_token")
    if not (is_by_character and has_blank and has_delimiter):
        return None
    return {"tokenizer_class": CTC_CLASS, **_missing(bundle, _CTC_ROLES)}


def _byte_level_settings(bundle: Bundle) -> Json | None:
    model, stages = bundle.model, ("normalizer", "pre_tokenizer", "decoder")
    if [_types(bundle, stage) for stage in stages] != [[], ["ByteLevel"], ["ByteLevel"]]:
        return None
    [split], framing = bundle.steps("pre_tokenizer"), bundle.steps("post_processor")
    has_options = model.prefix or model.suffix or model.dropout or model.ignore_merges
    has_bytes = all(byte in model.ids for byte in bytelevel.ALPHABET)
    if model.type != "BPE" or has_options or not (has_bytes and split["use_regex"]):
        return None
    if _types(bundle, "post_processor") == ["ByteLevel"]:
        return {"tokenizer_class": "GPT2TokenizerFast", **_missing(bundle, _GPT2_ROLES)}
    has_roles = not _missing(bundle, _ROBERTA_ROLES)
    if not (has_roles and _types(bundle, "post_processor") == ["RobertaProcessing"]):
        return None
    [step], roles = framing, bundle.roles
    found = step["cls"][0], step["sep"][0], step["add_prefix_space"]
    if found != (roles["cls_token"], roles["sep_token"], split["add_prefix_space"]):
        return None
    return {"tokenizer_class": "RobertaTokenizerFast", "trim_offsets": step["trim_offsets"]}
