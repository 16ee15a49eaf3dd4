"""Compile a pipeline's kernels in another process, by training on a few sentences there.

The compiler takes over 100 MB and never gives them back, which a build under --memory cannot spare.
"""

import logging
import pickle
import sys
from contextlib import suppress
from dataclasses import replace

from tokspec.corpus import scans
from tokspec.corpus.blocks import Block, pack
from tokspec.corpus.readers.json_kernel import FieldExtractor
from tokspec.corpus.readings import Reading
from tokspec.counting.counter import count_words
from tokspec.counting.dedup import phrases_counted_once
from tokspec.counting.hash_table import HashTable
from tokspec.counting.scale import runs
from tokspec.counting.training_data import LanguageCounts, TrainingData
from tokspec.errors import Error
from tokspec.formats.probes import AWKWARD_TEXTS
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Plan, Train
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.training.encoding import Encoder
from tokspec.training.trainer import Trainer

_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as module; module.warm_up()"


def compile_elsewhere(pipeline: Pipeline, progress: Progress) -> None:
    import subprocess

    command = [sys.executable, "-c", _SCRIPT, *sys.path]
    try:
        subprocess.run(command, input=pickle.dumps(pipeline), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        said = getattr(error, "stderr", b"").decode(errors="replace").strip().splitlines()
        progress.note(
            f"The kernels could not be compiled in another process ({(said or [error])[-1]}). "
            "If this one has to compile them, it takes about 100 MB more than --memory allows for.",
        )


def _run_readers() -> None:
    """Run the readers' kernels once, so that they are compiled."""
    lines = b'{"text": "a"}\n' * scans.KERNEL_BYTES
    scans.is_surely_utf8(lines)
    scans.count_byte(lines, b"\n")
    list(FieldExtractor(("text",), Reading()).read(lines))


def warm_up() -> None:
    logging.disable()
    pipeline = pickle.load(sys.stdin.buffer)
    size = len(pipeline.fixed_tokens) + 1024
    pipeline = replace(pipeline, model=pipeline.model.replace(vocab_size=size))
    plan = Plan(Spec(), Train(), pipeline, pipeline)
    with suppress(Error):  # The real build will say what is wrong with the spec.
        blocks = map(Block, pack(map(str.encode, AWKWARD_TEXTS)))
        counts = count_words(blocks, pipeline, 1, with_contexts=True)
        phrases_counted_once(counts, counts.words, pipeline)
        _run_readers()
        HashTable(slots=4).add(counts.words)
        runs.joined([runs.merge([runs.to_run(counts.words).records], False, 0).words])
        trainer = Trainer(TrainingData([LanguageCounts("", counts)]), plan, 1)
        vocabulary = trainer.train(plan, Progress())
        Encoder(vocabulary, pipeline.model, counts.byte_level, 1, Progress()).usage(counts)
