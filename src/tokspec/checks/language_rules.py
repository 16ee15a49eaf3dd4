"""Warn where the user's own components keep a language's rule from applying."""

from collections.abc import Iterator

from tokspec.checks.findings import Finding, warning
from tokspec.pipeline.resolve import resolve
from tokspec.progress import Progress
from tokspec.spec.language_rules import apply_rule, rules_of
from tokspec.spec.schema.root import Spec
from tokspec.spec.writing import short_form, to_data, to_line


def check_language_rules(spec: Spec) -> Iterator[Finding]:
    """Warn of each rule that was not applied, if it would change its language's example."""
    with_rules, missed = spec, []
    for language, rule in rules_of(spec):
        forced = apply_rule(rule, with_rules, overrule=True)
        if forced != with_rules and (
            forced.model != with_rules.model
            or _words(forced, language.example) != _words(with_rules, language.example)
        ):
            missed.append(f"for {language.name}, {rule.does}")
            with_rules = forced
    if missed:
        yield warning(
            "language-rules",
            f"your own components are kept, so this does not hold: {'; '.join(missed)}.",
            "\n  ".join(["To follow them, write:", *_changed_lines(spec, with_rules)]),
        )


def _words(spec: Spec, text: str) -> list[str]:
    pipeline = resolve(spec, Progress(is_silent=True))
    return list(map(pipeline.spacing.readable, pipeline.words_function()(text)))


def _changed_lines(old: Spec, new: Spec) -> list[str]:
    """Write the YAML lines that turn the old spec into the new one."""
    lines = []
    for stage in ("normalizer", "pre_tokenizer"):
        if getattr(old, stage) != getattr(new, stage):
            steps = to_data(getattr(new, stage), set_only=True)
            # A list replaces the preset's steps, where a mapping would merge with them.
            lines.append(f"{stage}: {to_line(list(map(short_form, steps)))}")
    if old.model != new.model:
        lines.append(f"model: {to_line(to_data(new.model, set_only=True))}")
    return lines
