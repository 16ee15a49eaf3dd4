"""What a CTC decoder needs of the rest of a pipeline: a blank and a word delimiter."""

from dataclasses import replace

from tokspec.pipeline.pipeline import Pipeline
from tokspec.progress import Progress
from tokspec.spec.schema.components import CTC, Metaspace, Split
from tokspec.spec.schema.tokens import Token


def ctc_decoder(pipeline: Pipeline) -> CTC | None:
    return next((step for step in pipeline.decoder if isinstance(step, CTC)), None)


def with_ctc_defaults(pipeline: Pipeline, progress: Progress) -> Pipeline:
    """Let Metaspace write the word delimiter, and make sure that the blank has an id."""
    ctc, special = ctc_decoder(pipeline), pipeline.special_tokens
    if ctc is None:
        return pipeline
    if ctc.word_delimiter_token != "|":
        note = "Wav2Vec2CTCTokenizer needs the delimiter |, so it cannot load this folder."
        progress.note(note)
    steps = list(pipeline.pre_tokenizer)
    for index, step in enumerate(steps):
        if isinstance(step, Metaspace) and len(ctc.word_delimiter_token) == 1:
            step = step.with_defaults(replacement=ctc.word_delimiter_token)
            steps[index] = step if index else step.with_defaults(prepend_scheme="never")
    is_named = ctc.pad_token in (token.content for token in pipeline.named_tokens())
    if not (special.pad_token or is_named):
        note = f"CTC needs a blank and the spec names no pad_token: added {ctc.pad_token}."
        progress.note(note)
        order = ("pad_token", *special.written_order)
        special = special.replace(pad_token=Token(content=ctc.pad_token), written_order=order)
    return replace(pipeline, pre_tokenizer=tuple(steps), special_tokens=special)


def without_line_ends(pipeline: Pipeline) -> Pipeline:
    """Drop line ends and tabs when counting transcripts: they are not sounds, and get no id."""
    if not (ctc_decoder(pipeline) and pipeline.spacing.marker):
        return pipeline
    step = Split(regex=r"\s", behavior="removed")
    return replace(pipeline, pre_tokenizer=(*pipeline.pre_tokenizer, step))
