"""`inspect`: see what a vocabulary holds, and how a corpus uses it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokspec.analysis.inspect.inspection import Inspection
from tokspec.analysis.inspect.make_up import MakeUp
from tokspec.analysis.page_result import report_destination
from tokspec.api.corpus_argument import load_corpus
from tokspec.api.entry_point import entry_point
from tokspec.corpus.corpus import Corpus
from tokspec.errors import InputError
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.output.contents import Page, TokenTable
from tokspec.pipeline.token_texts import TokenTexts
from tokspec.progress import Progress
from tokspec.spec.loading import SpecLike, validated_spec
from tokspec.spec.schema.sources import Source


@entry_point
def inspect(
    tokenizer: TokenizerLike,
    *,
    corpus: Any = None,
    split: str | None = None,
    spec: SpecLike | None = None,
    tokens: str | int | Sequence[str | int] = (),
    tsv: str | os.PathLike[str] | None = None,
    html: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: bool = False,
) -> Inspection:
    """Tell what a vocabulary holds and, with a corpus, which tokens a model would hardly see.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken name, a result or a live tokenizer.
        corpus: What `build` takes: paths, sources with their weights and shares, or texts.
        split: What one document of its text files is: "file", "paragraph" or "line".
        spec: Take the corpus from this spec instead.
        tokens: Show all that is known of the tokens with these texts or ids.
        tsv: Also write a row for each id, to this file.
        html: Also write the report as a page, to this file.
        force: Replace a file there that is not an earlier table or page, and keep a backup.
        progress: Draw a progress bar on standard error.
    """
    if split is not None and corpus is None:
        raise InputError("--split applies only to the files of --corpus.")
    sources = _sources(corpus, split, spec)
    inputs = [source.location for source in sources if source.location]
    if tsv is not None and html is not None and Path(tsv).resolve() == Path(html).resolve():
        raise InputError(f"--tsv and --html both name {tsv}.", "Give each a file of its own.")
    if tsv is not None:
        report_destination("--tsv", tsv, force, inputs).check_file(TokenTable(b""))
    if html is not None:
        report_destination("--html", html, force, inputs).check_file(Page(b""))
    listed = Corpus(sources) if sources else None

    bundle = load_tokenizer(tokenizer)
    make_up, usage, report = MakeUp(TokenTexts(bundle)), None, Progress(bars=progress)
    chosen = _ids_of([tokens] if isinstance(tokens, str | int) else tokens, make_up)
    if listed:
        from tokspec.analysis.inspect.usage import TokenUsage
        from tokspec.analysis.inspect.uses import count_uses

        usage = TokenUsage(make_up, count_uses(make_up.tokens, listed, report))
    inspection = Inspection(make_up, usage, report.notes, chosen)
    if tsv is not None:
        inspection.save_tsv(tsv, force=force, inputs=inputs)
    if html is not None:
        inspection.save_html(html, force=force, inputs=inputs)
    return inspection


def _sources(corpus: Any, split: str | None, spec: SpecLike | None) -> Sequence[Source]:
    if spec is not None:
        if corpus is not None:
            raise InputError("both a corpus and a spec are given.", "Pass just one.")
        loaded = validated_spec(spec)
        if not loaded.corpus:
            raise InputError(f"{loaded.origin()}: the spec has no corpus to count.")
        return loaded.corpus
    return load_corpus(corpus, "--corpus", split=split)


def _ids_of(tokens: Sequence[str | int], make_up: MakeUp) -> list[int]:
    bundle, ids = make_up.tokens.bundle, []
    for token in tokens:
        if not isinstance(token, str):
            ids.append(make_up.checked_id(token))
        elif found := make_up.ids_named(token):
            ids += found
        else:
            cause = f"{bundle.name} has no token {token!r}."
            raise InputError(cause, "`tokspec explain` shows the tokens that a text gets.")
    return ids
