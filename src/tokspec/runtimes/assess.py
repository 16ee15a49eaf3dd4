"""Ask a runtime whether it can serve a tokenizer."""

from collections.abc import Callable

from tokspec.formats.exporting import Inexpressible
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.folder_readers import tokenizers_1_mismatches, transformers_js_mismatches
from tokspec.runtimes.gguf_vocabulary import vocabulary_fields
from tokspec.runtimes.llama_cpp import llama_cpp_mismatches
from tokspec.runtimes.sentencepiece import sentencepiece_mismatches, to_sentencepiece
from tokspec.runtimes.tiktoken import ranks_of, tiktoken_mismatches
from tokspec.runtimes.verdict import Mismatch, Verdict

_MISMATCHES = {
    "llama.cpp": llama_cpp_mismatches,
    "sentencepiece": sentencepiece_mismatches,
    "tiktoken": tiktoken_mismatches,
    "transformers.js": transformers_js_mismatches,
    "tokenizers-1": tokenizers_1_mismatches,
}
# As much of each export as needs no extra.
_CONVERSIONS: dict[str, Callable[[Bundle], object]] = {
    "llama.cpp": vocabulary_fields,
    "sentencepiece": to_sentencepiece,
    "tiktoken": ranks_of,
}


def assess(bundle: Bundle, runtime: str) -> Verdict:
    """Assess the pipeline and the added tokens, quickly enough for every build."""
    return Verdict(runtime, list(dict.fromkeys(_MISMATCHES[runtime](bundle))))


def assess_fully(bundle: Bundle, runtime: str) -> Verdict:
    """Also convert the vocabulary, whose merges may have an order that no ranks give."""
    verdict = assess(bundle, runtime)
    if verdict.can_serve and runtime in _CONVERSIONS:
        try:
            _CONVERSIONS[runtime](bundle)
        except Inexpressible as reason:
            return Verdict(runtime, [Mismatch(f"cannot take this vocabulary, as {reason}")])
    return verdict
