"""Check that a runtime such as llama.cpp gives the ids that transformers gives."""

from collections.abc import Callable, Iterable, Iterator

from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.assess import RuntimeSupport, assess
from tokspec.runtimes.facts import Mismatch
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem, refuse_any


def check_runtimes(bundle: Bundle, runtimes: Iterable[str]) -> Iterator[Finding]:
    for runtime in runtimes:
        support = _assess_fully(bundle, runtime)
        for mismatch in support.mismatches:
            report = warning if mismatch.is_caveat else error
            yield report("runtime", support.sentence(mismatch), mismatch.fix, runtime)


def refuse_unserved(spec: Spec, stand_in: Bundle, keeps_base_tokens: bool) -> None:
    """Refuse a pipeline that the spec's runtimes encode differently, if that can be fixed.

    A trained model needs its pipeline as it is, so a base is refused only for ordinary text.
    """
    supports = [assess(stand_in, runtime) for runtime in spec.runtimes]
    tolerated = ("minor", "limit") if keeps_base_tokens else ("limit",)
    refuse_any(
        Problem(spec.origin("runtimes"), support.sentence(mismatch), mismatch.fix)
        for support in supports
        for mismatch in support.mismatches
        if mismatch.scope not in tolerated
    )


def _assess_fully(bundle: Bundle, runtime: str) -> RuntimeSupport:
    """Assess a runtime and try the conversion too, as ranks cannot express every merge order."""
    from tokspec.exporters.conversion import Inexpressible  # Most builds name no runtime.
    from tokspec.exporters.gguf import gguf_vocabulary
    from tokspec.exporters.sentencepiece import to_sentencepiece
    from tokspec.exporters.tiktoken import ranks_of

    # The part of each export that needs no optional package.
    conversions: dict[str, Callable[[Bundle], object]] = {
        "llama.cpp": gguf_vocabulary,
        "sentencepiece": to_sentencepiece,
        "tiktoken": ranks_of,
    }
    support = assess(bundle, runtime)
    if support.can_serve and runtime in conversions:
        try:
            conversions[runtime](bundle)
        except Inexpressible as reason:
            return RuntimeSupport(runtime, [Mismatch(f"cannot take this vocabulary, as {reason}")])
    return support
