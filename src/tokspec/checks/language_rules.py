"""Language rules leave the user's own components alone. Where that matters, say what to write."""

from collections.abc import Iterator

from tokspec.checks.findings import Finding, warning
from tokspec.pipeline import hf
from tokspec.pipeline.resolve import resolve, spacing_of
from tokspec.progress import Progress
from tokspec.spec.language_rules import apply, rules_of
from tokspec.spec.schema.root import Spec
from tokspec.spec.writing import to_data, to_line


def check_language_rules(spec: Spec) -> Iterator[Finding]:
    """`spec` is as loaded. A rule is missed only if it would change its language's example."""
    mended, missed = spec, []
    for language, rule in rules_of(spec):
        forced = apply(rule, mended, overrule=True)
        if forced != mended and (
            forced.model != mended.model
            or _words(forced, language.example) != _words(mended, language.example)
        ):
            missed.append(f"for {language.name}, {rule.does}")
            mended = forced
    if missed:
        yield warning(
            "language-rules",
            f"your own components stay as written, so these rules are off: {'; '.join(missed)}.",
            "\n  ".join(["To follow them, write:", *_changed_lines(spec, mended)]),
        )


def _words(written: Spec, text: str) -> list[str]:
    spec = resolve(written, Progress(is_silent=True))
    words = hf.words_function(hf.word_splitter(spec))(text)
    return list(map(spacing_of(spec).readable, words))


def _changed_lines(old: Spec, new: Spec) -> list[str]:
    """The lines of YAML that make the one spec the other."""
    lines = []
    for stage in ("normalizer", "pre_tokenizer"):
        if getattr(old, stage) != getattr(new, stage):
            steps = to_data(getattr(new, stage), set_only=True)
            # A list replaces the preset's steps, where a mapping would merge with them.
            lines.append(f"{stage}: {to_line([s if len(s) > 1 else s['type'] for s in steps])}")
    if old.model != new.model:
        lines.append(f"model: {to_line(to_data(new.model, set_only=True))}")
    return lines
