"""Several sizes from one count, and what each of them buys."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any

from tokspec.builder.result import Built
from tokspec.corpus.blocks import Block, unpack
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.summary import source_lines
from tokspec.counting.loading import without_held_out
from tokspec.counting.resources import Resources
from tokspec.counting.training_data import TrainingData
from tokspec.errors import InputError
from tokspec.pipeline.assemble import assemble
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.spec.loading import load_sources
from tokspec.spec.schema.fields import parse_token_count
from tokspec.spec.schema.models import MAX_VOCAB_SIZE
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Origin
from tokspec.terminal import Result, printable, table
from tokspec.training.trainer import Trainer
from tokspec.training.usage import rare_share

RARE_BELOW = 100


@dataclass(frozen=True)
class Sweep(Result):
    """A folder for each size, smallest first. Printing it shows the table."""

    builds: list[Built]
    held_back_bytes: int
    tokens: list[int]  # On the held-out text.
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
                "sources": built.sources,
                "replaced": built.replaced and built.replaced._asdict(),
                "notes": list(built.notes),
            }
            for built, tokens, rare in zip(self.builds, self.tokens, self.rare_shares, strict=True)
        ]
        notes = list(dict.fromkeys(note for built in self for note in built.notes))
        return {
            "held_back_bytes": self.held_back_bytes,
            "rows": rows,
            "sources": self.builds[-1].sources,
            "notes": notes,
        }

    def __str__(self) -> str:
        cells = (
            "{vocab_size:,}",
            "{tokens:,}",
            "{bytes_per_token:.2f}",
            "{rare_share:.1%}",
            "{path}",
        )
        rows = [[printable(cell.format(**row)) for cell in cells] for row in self.to_dict()["rows"]]
        headings = ["size", "tokens", "bytes/token", "rarely seen", "folder"]
        return "\n".join(
            [
                *table([headings, *rows], ">>>><"),
                *(printable(f"Replaced {b.path}, {b.replaced}") for b in self if b.replaced),
                f"Tokens are counted on {self.held_back_bytes:,} bytes of held-out text.",
                f"A token is rarely seen if the corpus has it fewer than {RARE_BELOW} times.",
                *source_lines(self.builds[-1].readings, self.builds[-1].source_rates),
            ]
        )


def _as_size(written: int | str) -> int:
    try:
        size = parse_token_count(written)
    except ValueError as error:
        fix = "Write whole numbers, as in 8000,16000 or 8k,16k."
        raise InputError(f"--sizes: {written!r} is not a size.", fix) from error
    if not (isinstance(size, int) and 0 < size <= MAX_VOCAB_SIZE):
        raise InputError(f"--sizes: {size!r} is not between 1 and {MAX_VOCAB_SIZE:,}.")
    return size


def at_sizes(spec: Spec, written: Sequence[int | str]) -> dict[int, Spec]:
    """The spec at each size, smallest first."""
    sizes = list(map(_as_size, written))
    if not sizes:
        raise InputError("no sizes are given to compare.", "Write them as in --sizes 8000,16000.")
    if spec.model.is_fixed or (spec.base and not spec.adapt.retrain):
        raise InputError(
            "--sizes trains vocabularies from nothing, and this spec does not.",
            "With a base it takes adapt.retrain. Build any other size by itself, with --set.",
        )

    def at_size(size: int) -> Spec:
        if spec.base:
            return spec.replace(adapt=spec.adapt.replace(retrain=size))
        return spec.replace(model=spec.model.with_size(size, "the size", Origin("--sizes")))

    return {size: at_size(size) for size in sorted(set(sizes))}


class SizeComparison:
    """Measures the sizes on held-out text.

    The folders learn from the whole corpus, as separate builds would. So unless the user names a
    text, a second tokenizer of each size is trained meanwhile without a sample of the corpus.
    """

    def __init__(self, text: str | os.PathLike[str] | None, progress: Progress) -> None:
        self.holds_out = not text
        corpus = Corpus(load_sources([text] if text else [], "--held-back"))
        self._blocks = list(corpus.blocks(progress))
        corpus.note_left_out(progress)

    def start(self, plans: list[Plan], data: TrainingData, resources: Resources) -> None:
        self._plans, self._data = plans, data
        if self.holds_out:
            self._blocks = list(chain.from_iterable(data.held_out))
            pool = ThreadPoolExecutor(1)
            self._measuring = pool.submit(self._train_without_sample, resources)
            pool.shutdown(wait=resources.threads == 1)

    def finish(self, builds: list[Built]) -> Sweep:
        counts, model = self._data.pooled, self._plans[-1].pipeline.model
        rare = [rare_share(built.vocabulary, counts, model, RARE_BELOW) for built in builds]
        if self.holds_out:
            return Sweep(builds, *self._measuring.result(), rare)
        return Sweep(builds, *_measure(self._blocks, (built.bundle for built in builds)), rare)

    def _train_without_sample(self, resources: Resources) -> tuple[int, list[int]]:
        data = without_held_out(self._plans[-1], self._data, resources.memory)
        if not data.pooled.words.size:
            raise InputError(
                "the corpus is too small to hold any out.", "Name a text with --held-back."
            )
        trainer = Trainer(data, self._plans[-1], resources.threads)
        silent = Progress(is_silent=True)
        bundles = (assemble(plan, trainer.train(plan, silent)) for plan in self._plans)
        return _measure(self._blocks, bundles)


def _measure(blocks: list[Block], bundles: Iterable[Bundle]) -> tuple[int, list[int]]:
    """The text's bytes, and its tokens under each tokenizer."""
    texts = [text.decode() for text in unpack(block.data for block in blocks)]
    lines = [line for text in texts for line in text.splitlines(keepends=True)]
    encoded = (b.backend.encode_batch_fast(lines, add_special_tokens=False) for b in bundles)
    return sum(len(text.encode()) for text in texts), [sum(map(len, each)) for each in encoded]
