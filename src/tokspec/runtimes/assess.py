"""Ask a runtime whether it can serve a tokenizer."""

from collections.abc import Sequence
from typing import NamedTuple

from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.facts import Facts, Mismatch, facts_of
from tokspec.runtimes.folder_readers import tokenizers_1_mismatches, transformers_js_mismatches
from tokspec.runtimes.llama_cpp import llama_cpp_mismatches
from tokspec.runtimes.sentencepiece import sentencepiece_mismatches
from tokspec.runtimes.tiktoken import tiktoken_mismatches

_MISMATCHES = {
    "llama.cpp": llama_cpp_mismatches,
    "sentencepiece": sentencepiece_mismatches,
    "tiktoken": tiktoken_mismatches,
    "transformers.js": transformers_js_mismatches,
    "tokenizers-1": tokenizers_1_mismatches,
}


class RuntimeSupport(NamedTuple):
    runtime: str
    mismatches: Sequence[Mismatch]

    @property
    def can_serve(self) -> bool:
        return all(mismatch.is_caveat for mismatch in self.mismatches)

    def sentence(self, mismatch: Mismatch) -> str:
        return f"{self.runtime} {mismatch.cause}."


def assess(bundle: Bundle, runtime: str, facts: Facts | None = None) -> RuntimeSupport:
    """Assess the pipeline and the added tokens, quickly enough for every build."""
    mismatches = _MISMATCHES[runtime](bundle, facts or facts_of(runtime))
    return RuntimeSupport(runtime, list(dict.fromkeys(mismatches)))
