"""What a build checks: its plan before counting, its corpus before training, and its result."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokenizers import Regex, pre_tokenizers

from tokspec import bytelevel
from tokspec.checks.added_words import note_added_words
from tokspec.checks.chat_template import check_chat_template
from tokspec.checks.expect import check_examples
from tokspec.checks.findings import Finding, error, stop_on_errors
from tokspec.checks.language_rules import check_language_rules
from tokspec.checks.marks_lost import check_diacritics
from tokspec.checks.runtime import check_runtimes, refuse_unserved
from tokspec.checks.step_order import check_step_order
from tokspec.checks.suite import check_bundle
from tokspec.corpus.sampling import Excerpts
from tokspec.formats.probes import AWKWARD_TEXTS
from tokspec.pipeline.assemble import assemble
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Plan, Train
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.runtimes.assess import assess
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_SAMPLE_BYTES = 20_000
_WORD_WITH_MARKS = "किताब"
_LEAST_SHARE_OF_MARKS = 0.03
_LEAST_GAIN = 1.25


def check_plan(plan: Plan, progress: Progress) -> None:
    """Refuse a pipeline that would fail with any vocabulary."""
    for finding in check_step_order(plan.pipeline, plan.spec.lossy):
        progress.note(str(finding))
    if not plan.keeps_base_tokens:
        stop_on_errors(_excusing_faults_of_base(plan, check_bundle(_stand_in(plan)), ()))
    if plan.spec.runtimes:
        refuse_unserved(plan.spec, _stand_in(plan), plan.keeps_base_tokens)
    if plan.base is None:
        for finding in check_language_rules(plan.spec):
            progress.note(str(finding))


def check_corpus(plan: Plan, excerpts: Excerpts, progress: Progress) -> None:
    """Refuse a normalizer that would strip the corpus of its diacritics by accident."""
    spec = plan.spec
    if isinstance(plan.method, Train):
        _note_split_words(plan.for_saving, excerpts, progress)
    if not plan.pipeline.normalizer:
        return
    if plan.base is None:
        stop_on_errors(check_diacritics(spec, excerpts.texts()))
        return
    # A base was trained with its normalizer, so the loss is only a note.
    if not spec.is_set("normalizer"):
        spec = spec.replace(normalizer=plan.pipeline.normalizer)
    for finding in check_diacritics(spec, excerpts.texts()):
        if not plan.spec.is_set("normalizer"):
            fix = "That is the base's normalizer. To keep them, choose a cased base."
            finding = replace(finding, fix=fix)
        progress.note(finding.message)


def check_result(
    plan: Plan, bundle: Bundle, texts: Sequence[str], progress: Progress
) -> list[Finding]:
    """Return the errors. If there are none, note the warnings."""
    findings = _excusing_faults_of_base(plan, check_bundle(bundle, texts), texts)
    # The summary has the runtimes' warnings. Only one that the user can act on is also a note.
    served = check_runtimes(bundle, plan.spec.runtimes)
    findings += (finding for finding in served if finding.severity == "error" or finding.fix)
    findings += check_examples(bundle, plan.spec.expect)
    findings += _check_forbidden_spellings(plan, bundle)
    if errors := [finding for finding in findings if finding.severity == "error"]:
        return errors
    for finding in findings:
        progress.note(str(finding))
    if plan.base and plan.base.took_pre_tokenizer:
        support = assess(plan.base.as_loaded, "tiktoken")
        for mismatch in (each for each in support.mismatches if each.scope == "text"):
            progress.note(f"The ids may not be tiktoken's: it {mismatch.cause}.\n{mismatch.fix}")
    note_added_words(plan.spec, bundle, progress)
    return []


def _check_forbidden_spellings(plan: Plan, bundle: Bundle) -> Iterator[Finding]:
    """Find an entry that was copied from a vocabulary, as `Ġkey` is, and so cut nothing out."""
    old = plan.base.renamed.ids if plan.base and plan.keeps_base_tokens else {}
    for number, entry in enumerate(plan.pipeline.model.forbid, 1):
        text = entry.text or ""
        is_learned = text in bundle.model.ids and text not in old and text not in bundle.added_ids
        if is_learned and len(text) > 1 and bundle.bytes_of_token(text).startswith(b" "):
            cause = f"entry {number} of model.forbid is a token's spelling, and it was learned."
            yield error("forbid", cause, "Write its text, without the Ġ or ▁ that marks a space.")


def _excusing_faults_of_base(
    plan: Plan, findings: list[Finding], texts: Sequence[str]
) -> list[Finding]:
    """Say which faults the base has too. Such an error is only a warning."""
    if plan.base is None or not findings:
        return findings
    # A stage that the spec replaces may fail in a new way under the same check.
    is_new_pipeline = any(map(plan.spec.is_set, (*STAGES, "chat_template")))

    def identity(finding: Finding) -> tuple[str, str]:
        return finding.check, finding.cause if is_new_pipeline else finding.subject

    base = plan.base.renamed
    templates = (plan.spec.chat_templates or base.chat_templates).items()
    kept = [name for name, text in templates if base.chat_templates.get(name) == text]
    # Renaming a token may break a template, so those are checked as the base had them.
    without_templates = base.copy_with(config=base.config | {"chat_template": None})
    own = [*check_bundle(without_templates, texts), *check_chat_template(plan.base.as_loaded, kept)]
    inherited = set(map(identity, own))
    whose = f"This comes from the base, {plan.base.as_loaded.name}."
    return [
        replace(f, severity="warning", cause=f"{f.cause} {whose}")
        if identity(f) in inherited
        else f
        for f in findings
    ]


def _stand_in(plan: Plan) -> Bundle:
    """Assemble the plan's pipeline around a vocabulary that needs no training."""
    if plan.base and plan.keeps_base_tokens:
        return assemble(plan, plan.base.renamed.vocabulary)
    return assemble(plan, _stand_in_vocabulary(plan.for_saving))


def _stand_in_vocabulary(pipeline: Pipeline) -> Vocabulary:
    """Make a vocabulary with just enough tokens to encode the awkward texts."""
    model, marker, split = pipeline.model, pipeline.spacing.marker, pipeline.words_function()
    words = [word for text in AWKWARD_TEXTS for word in split(text)]
    letters = {c for c in "".join(words) if c.isascii() or c == marker or not model.falls_back}
    letters.update(bytelevel.ALPHABET if pipeline.is_byte_level else ())
    forms = {
        prefix + letter + suffix
        for letter in letters
        for prefix in ("", model.prefix)
        for suffix in ("", model.suffix)
    }
    tokens = sorted(set(words) if model.type == "WordLevel" else forms)
    return Vocabulary(tokens, scores=[-1.0] * len(tokens))


def _note_split_words(pipeline: Pipeline, excerpts: Excerpts, progress: Progress) -> None:
    """Note a pre-tokenizer that splits words at combining marks, which caps compression."""
    split = pipeline.words_function()
    if not pipeline.is_byte_level or len(split(_WORD_WITH_MARKS)) == 1:
        return
    text = "\n".join(excerpts.texts(_SAMPLE_BYTES))
    marks = sum(unicodedata.category(c)[0] == "M" for c in text if not c.isascii())
    if marks <= _LEAST_SHARE_OF_MARKS * len(text):
        return
    other = pre_tokenizers.Split(Regex(NAMED_PATTERNS["multilingual"]), "isolated")
    size = len(text.encode())
    now, then = size / max(1, len(split(text))), size / len(other.pre_tokenize_str(text))
    if then > _LEAST_GAIN * now:
        progress.highlight(
            "hint",
            "The pre-tokenizer splits this corpus's words at their combining marks, so no "
            f"vocabulary can pass {now:.1f} bytes per token. The multilingual pattern allows "
            f"{then:.1f}: `pre_tokenizer: [{{type: Split, named: multilingual}}, ByteLevel]`",
        )
