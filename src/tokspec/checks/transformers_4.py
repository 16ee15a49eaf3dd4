"""The folder loads in transformers 4.57 as well as in 5, and needs no code of its own."""

from collections.abc import Iterator

from tokspec.checks.findings import REWRITE, Finding, error, warning
from tokspec.formats.families import class_name
from tokspec.formats.tokenizer_files import TokenizerFiles


def check_transformers_4(files: TokenizerFiles) -> Iterator[Finding]:
    config = files.config
    if config.get("tokenizer_class") == "TokenizersBackend":
        cause = "AutoTokenizer fails in transformers 4.57, which has no class TokenizersBackend."
        yield error("transformers-4", cause, REWRITE)
    if isinstance(config.get("extra_special_tokens"), list):
        cause = "loading fails in transformers 4.57, because extra_special_tokens is a list."
        yield error("transformers-4", cause, REWRITE)
    if files.is_transformers_folder and not class_name(files):
        cause = "AutoTokenizer fails in transformers 4.57, because no file names a tokenizer_class."
        yield warning("transformers-4", cause, REWRITE)
    if "auto_map" in config:
        cause = "the config's auto_map names code in the repository, which tokspec does not run."
        yield warning("custom-code", cause, "Compare its ids with those of `tokspec explain`.")
