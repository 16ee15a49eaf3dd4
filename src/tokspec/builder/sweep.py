"""Several sizes from one count, and what each of them buys."""

import html
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.builder.feed import Feed
from tokspec.builder.gathering import Gathering
from tokspec.builder.result import Built
from tokspec.builder.save import check_and_save
from tokspec.builder.scratch import prepare, to_draft
from tokspec.checks.findings import stop_on_errors
from tokspec.checks.marks_lost import check_marks
from tokspec.corpus.blocks import Block, unpack
from tokspec.corpus.corpus import Corpus
from tokspec.errors import InputError
from tokspec.formats import folder
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress
from tokspec.spec.loading import load_sources
from tokspec.spec.schema.models import MAX_VOCAB_SIZE
from tokspec.spec.schema.root import Spec
from tokspec.training.trainer import train_each
from tokspec.training.usage import rare_share

RARE_BELOW = 100


@dataclass(frozen=True)
class Sweep:
    """A folder for each size, smallest first. Printing it shows the table."""

    builds: list[Built]
    held_back_bytes: int
    tokens: list[int]  # On the held-back text.
    rare_shares: list[float]  # Of the tokens that training saw fewer than RARE_BELOW times.

    def __iter__(self) -> Iterator[Built]:
        return iter(self.builds)

    def to_dict(self) -> dict[str, Any]:
        rows = [
            {
                "vocab_size": built.vocab_size,
                "path": str(built.path),
                "tokens": tokens,
                "bytes_per_token": round(self.held_back_bytes / max(1, tokens), 3),
                "rare_share": round(rare, 4),
            }
            for built, tokens, rare in zip(self.builds, self.tokens, self.rare_shares, strict=True)
        ]
        notes = list(self.builds[-1].notes)
        return {"held_back_bytes": self.held_back_bytes, "rows": rows, "notes": notes}

    def __str__(self) -> str:
        row = "{vocab_size:>9,} {tokens:>11,} {bytes_per_token:>12.2f} {rare_share:>12.1%}  {path}"
        return "\n".join(
            [
                "     size      tokens  bytes/token  rarely seen  folder",
                *(row.format(**values) for values in self.to_dict()["rows"]),
                f"Tokens are counted on {self.held_back_bytes:,} bytes of held-back text.",
                f"A token is rarely seen if the corpus has it fewer than {RARE_BELOW} times.",
            ]
        )

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def sweep(
    spec: Spec,
    sizes: Sequence[int],
    held_back: str | os.PathLike[str] | None,
    feed: Feed,
    output: Path,
    force: bool,
    progress: Progress,
) -> Sweep:
    """Build a spec at each size, in a folder of `output` that is named by it.

    The folders learn from the whole corpus, as separate builds would. So without `held_back` text
    the table comes from twins of them, trained meanwhile without a sample of the corpus.
    """
    if not spec.corpus and feed.texts is None:
        raise InputError("--sizes compares sizes on a corpus, and this spec has none.")
    written = _at_sizes(spec, sizes)
    folders = [output / str(spec.model.vocab_size) for spec in written]
    for path in folders:
        folder.files_in_the_way(path, force)
    specs = [prepare(spec, progress, feed) for spec in written]
    sources = load_sources([held_back] if held_back else [], "--held-back")
    blocks = list(Corpus(sources).blocks(progress))
    gathering = Gathering(specs[-1], feed, hold_back=not held_back)
    stop_on_errors(check_marks(written[-1], feed.excerpts.texts()))

    with ThreadPoolExecutor(1) as pool:
        twins = None if held_back else pool.submit(_measure_twins, gathering, specs)
        builds, rare_shares, counts = [], [], gathering.material.words.pooled()
        trained = train_each(gathering.material, specs, progress)
        for spec, vocabulary, path in zip(specs, trained, folders, strict=True):
            builds.append(check_and_save(to_draft(spec, vocabulary), feed, path, force, progress))
            rare_shares.append(rare_share(vocabulary, counts, spec.model, RARE_BELOW))
        size, tokens = twins.result() if twins else _measure(blocks, (b.bundle for b in builds))
    return Sweep(builds, size, tokens, rare_shares)


def _at_sizes(spec: Spec, sizes: Sequence[int]) -> list[Spec]:
    if not sizes:
        raise InputError("no sizes are given to compare.", "Write them as in --sizes 8000,16000.")
    if spec.base or spec.model.is_fixed:
        raise InputError("--sizes trains vocabularies from nothing, and this spec does not.")
    if wrong := [size for size in sizes if not 0 < size <= MAX_VOCAB_SIZE]:
        raise InputError(f"--sizes: {wrong[0]} is not between 1 and {MAX_VOCAB_SIZE:,}.")
    no_merges = {"merges": None} if hasattr(spec.model, "merges") else {}
    models = (
        spec.model.model_copy(update={"vocab_size": n, **no_merges}) for n in sorted({*sizes})
    )
    return [spec.model_copy(update={"model": model}) for model in models]


def _measure_twins(gathering: Gathering, specs: Sequence[Spec]) -> tuple[int, list[int]]:
    blocks, material = gathering.held_back()
    if not material.words.pooled().words.size:
        raise InputError(
            "the corpus is too small to hold any back.", "Name a text with --held-back."
        )
    trained = zip(specs, train_each(material, specs, Progress(is_silent=True)), strict=True)
    return _measure(blocks, (to_draft(spec, vocabulary).bundle for spec, vocabulary in trained))


def _measure(blocks: list[Block], bundles: Iterable[Bundle]) -> tuple[int, list[int]]:
    """The text's bytes, and its tokens under each tokenizer."""
    texts = [text.decode() for text in unpack(block.data for block in blocks)]
    lines = [line for text in texts for line in text.splitlines(keepends=True)]
    encoded = (b.backend.encode_batch_fast(lines, add_special_tokens=False) for b in bundles)
    return sum(len(text.encode()) for text in texts), [sum(map(len, each)) for each in encoded]
