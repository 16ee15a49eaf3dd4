"""A runtime such as llama.cpp gives the ids that transformers gives."""

from collections.abc import Iterable, Iterator

from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.assess import assess, assess_fully
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem, refuse_any


def check_runtimes(bundle: Bundle, runtimes: Iterable[str]) -> Iterator[Finding]:
    for runtime in runtimes:
        verdict = assess_fully(bundle, runtime)
        for mismatch in verdict.mismatches:
            report = warning if mismatch.is_caveat else error
            yield report("runtime", verdict.sentence(mismatch), mismatch.fix, runtime)


def refuse_unserved(spec: Spec, stand_in: Bundle) -> None:
    """Refuse all that would give other ids in the spec's runtimes, but for their own limits."""
    verdicts = [assess(stand_in, runtime) for runtime in spec.runtimes]
    refuse_any(
        Problem(spec.origin("runtimes"), verdict.sentence(mismatch), mismatch.fix)
        for verdict in verdicts
        for mismatch in verdict.mismatches
        if mismatch.scope != "limit"
    )
