"""Version 1.0 of `tokenizers` loads the tokenizer, and gives the same ids."""

from collections.abc import Iterator

from tokspec.checks.findings import Finding, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.folder_readers import tokenizers_1_mismatches


def check_tokenizers_1(bundle: Bundle) -> Iterator[Finding]:
    for mismatch in tokenizers_1_mismatches(bundle):
        yield warning("tokenizers-1", f"tokenizers 1.0 {mismatch.cause}.", mismatch.fix)
