"""The files load, and load alike, in transformers 4.57 and 5 and in tokenizers 1.0."""

from collections.abc import Iterator

from tokspec import bytelevel
from tokspec.checks.findings import REWRITE, Finding, error, warning
from tokspec.formats.families import class_name
from tokspec.formats.tokenizer_files import TOP_LEVEL_KEYS, Json, TokenizerFiles
from tokspec.pipeline.bundle import SavedModel
from tokspec.pipeline.hf import steps_in


def check_config(saved: TokenizerFiles) -> Iterator[Finding]:
    config = saved.config
    if config.get("tokenizer_class") == "TokenizersBackend":
        what = "AutoTokenizer fails in transformers 4.57, which has no class TokenizersBackend."
        yield error("transformers-4", what, REWRITE)
    if isinstance(config.get("extra_special_tokens"), list):
        what = "loading fails in transformers 4.57, because extra_special_tokens is a list."
        yield error("transformers-4", what, REWRITE)
    if saved.is_whole and saved.has_folder and not class_name(config, saved.model_config):
        what = "AutoTokenizer fails in transformers 4.57, because no file names a tokenizer_class."
        yield warning("transformers-4", what, REWRITE)
    if "auto_map" in config:
        what = "the config's auto_map names code in the repository, which tokspec does not run."
        yield warning("custom-code", what, "Compare its ids with those of `tokspec explain`.")


def check_tokenizer_json(saved: TokenizerFiles) -> Iterator[Finding]:
    tokenizer = saved.tokenizer
    if extra := [key for key in tokenizer if key not in TOP_LEVEL_KEYS]:
        what = f"Tokenizer.from_file fails on the key {extra[0]!r} in tokenizer.json."
        yield error("files", what, REWRITE)
    if truncation := tokenizer["truncation"]:
        limit = truncation["max_length"]
        what = (
            f"tokenizer.json has truncation saved in it: after Tokenizer.from_file, "
            f"'a ' * {limit + 1} and every longer text are cut to {limit} ids."
        )
        yield error("saved-truncation", what, f"Call no_truncation() before saving. {REWRITE}")
    if padding := tokenizer["padding"]:
        strategy = padding["strategy"]
        length = f"{strategy['Fixed']} ids" if "Fixed" in strategy else "the longest in its batch"
        what = (
            f"tokenizer.json has padding saved in it: after Tokenizer.from_file, 'a' is padded to "
            f"{length}."
        )
        report = error if "Fixed" in strategy else warning
        yield report("saved-padding", what, f"Call no_padding() before saving. {REWRITE}")
    for what, fix in _refused_by_1_0(tokenizer):
        yield warning("tokenizers-1", f"tokenizers 1.0 refuses {what}.", fix)


def _refused_by_1_0(tokenizer: Json) -> Iterator[tuple[str, str]]:
    model, steps = tokenizer["model"], steps_in(tokenizer["pre_tokenizer"])
    ids, types = SavedModel.of(model).ids, [step["type"] for step in steps]
    if "ByteLevel" in types and model["type"] != "BPE":
        yield f"ByteLevel before a {model['type']} model", "Use BPE, or Metaspace."
    if "Metaspace" in types[1:]:
        place = types.index("Metaspace", 1)
        before = " and ".join(types[:place])
        if before != "WhitespaceSplit" or steps[place]["prepend_scheme"] != "always":
            yield f"Metaspace after {before}", "Put Metaspace first, in a new tokenizer."
    if model.get("dropout"):
        yield "BPE dropout", "Save it without dropout, and set that only while training a model."
    if model["type"] == "BPE":
        missing = [token for token in bytelevel.FALLBACK_TOKENS if token not in ids]
        if model["byte_fallback"] and 0 < len(missing) < len(bytelevel.FALLBACK_TOKENS):
            yield f"byte fallback that lacks {missing[0]}", "Give it all 256 byte tokens."
        if model["unk_token"] is not None and model["unk_token"] not in ids:
            what = f"the unknown token {model['unk_token']}, which is not in the vocabulary"
            yield what, "Add it to the model's vocabulary, or set unk_token to null there."
    for step in steps_in(tokenizer["post_processor"]):
        order = [piece["Sequence"]["id"] for piece in step.get("pair", ()) if "Sequence" in piece]
        if "pair" in step and order != ["A", "B"]:
            shown = " ".join(f"${name}" for name in order)
            yield f"a pair template with {shown}", "Name $A and then $B, once each."
