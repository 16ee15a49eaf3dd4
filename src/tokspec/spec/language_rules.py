"""Apply the rules of a spec's languages, and of its segmenter, to what its preset supplied."""

from collections.abc import Iterator, Sequence
from typing import Any

from tokspec.spec import tree
from tokspec.spec.schema.fields import Section
from tokspec.spec.schema.language import Edit, Language, Rule, Stage, all_languages, read_rules
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Origin, Problem

_RULES = Origin("language rules", is_preset=True)

# Segmenters are for Chinese, and have rules of their own.
_SEGMENTED = ["han-words", "unspaced"]


def apply_language_rules(spec: Spec) -> Spec:
    """Apply the rules. Applying them a second time changes nothing."""
    # Twice, as one language's rule may act on a step that another's adds.
    for _, rule in rules_of(spec) * 2:
        spec = apply_rule(rule, spec)
    return spec


def languages_of(spec: Spec) -> list[Language]:
    return [each for each in all_languages() if each.code in spec.language] if spec.language else []


def rules_of(spec: Spec) -> list[tuple[Language, Rule]]:
    """List each rule with its language, except those that would harm another language."""
    languages = languages_of(spec)
    pairs = [(language, rule) for language in languages for rule in language.rules]
    if spec.segmenter:
        rules = read_rules(_SEGMENTED)
        segmented = Language(code="", name="the segmenter", flores="", example="我们", rules=rules)
        pairs += [(segmented, rule) for rule in rules]
    return [(language, rule) for language, rule in pairs if not _harmed(rule, languages)]


def _harmed(rule: Rule, languages: list[Language]) -> list[Language]:
    named = (each for each in languages if {each.code, each.script}.intersection(rule.harms))
    return [language for language in named if rule not in language.rules]


def language_conflicts(spec: Spec) -> Iterator[Problem]:
    languages = languages_of(spec)
    for language in languages:
        for rule in language.rules:
            if (harmed := _harmed(rule, languages)) and apply_rule(rule, spec) != spec:
                others = " and ".join(other.name for other in harmed)
                cause = (
                    f"{language.name} conflicts with {others}: for {language.name}, {rule.does}."
                )
                yield Problem(spec.origin("language"), cause, rule.way_out)


def segmenter_conflicts(spec: Spec) -> Iterator[Problem]:
    model, origin = spec.model, spec.origin("segmenter")
    if spec.segmenter is None:
        return
    if model.is_fixed or model.type == "Character":
        cause = "a segmenter shapes the tokens that are learned, and this model learns none."
        yield Problem(origin, cause, "Remove segmenter.")
    elif model.type == "WordLevel":
        yield Problem(
            origin,
            "a segmenter cannot be saved, so a WordLevel model would find no words in new text.",
            "Write `model: Unigram`, which finds its words by itself.",
        )
    elif spec.is_byte_level and (model.prefix or model.suffix):
        cause = "a segmenter cannot be used with a byte-level model that has a prefix or a suffix."
        yield Problem(origin, cause, "Write `model: BPE`.")


def apply_rule(rule: Rule, spec: Spec, overrule: bool = False) -> Spec:
    """Apply a rule to the spec. What the user wrote stays, unless `overrule` is set."""
    for edit in rule.edits:
        steps = (spec.model,) if edit.stage == "model" else getattr(spec, edit.stage)
        found = [index for index, step in enumerate(steps) if _has(step, edit.find)]
        if found and not (edit.unless and any(_has(step, edit.unless) for step in steps)):
            may_edit = overrule or _is_the_presets(steps[found[0]], edit)
            return _edited(spec, edit, steps, found[0]) if may_edit else spec
    return spec


def _has(step: Section, values: dict[str, Any]) -> bool:
    return all(getattr(step, key, None) == value for key, value in values.items())


def _is_the_presets(step: Section, edit: Edit) -> bool:
    # Every spec names its model, so there only the keys count.
    keys = [*edit.set] if edit.stage == "model" else ["type", *edit.set]
    return all(step.origin(key).is_preset for key in keys if step.is_set(key))


def _edited(spec: Spec, edit: Edit, steps: Sequence[Any], index: int) -> Spec:
    step = steps[index].replace(**edit.set)
    if edit.stage == "model":
        return spec.replace(model=step)
    earlier, later = steps[:index], steps[index + 1 :]
    edited = (
        *earlier,
        *_missing(edit.stage, edit.before, earlier),
        *(() if edit.drop else (step,)),
        *_missing(edit.stage, edit.after, later),
        *later,
    )
    spec = spec.replace(**{edit.stage: edited})
    if added := _missing("normalizer", edit.then_normalize, spec.normalizer):
        return spec.replace(normalizer=(*spec.normalizer, *added))
    return spec


def _missing(stage: Stage, written: Sequence[Any], present: Sequence[Any]) -> list[Any]:
    """Parse the steps that a rule adds, without those that are there already."""
    parsed = Spec.model_validate(tree.from_python({"model": "BPE", stage: written}, _RULES))
    return [step for step in getattr(parsed, stage) if step not in present]
