"""Compile a spec's kernels by a tiny build. It is run as a process, with the spec as its input.

The compiler takes over 100 MB and never gives them back, which a build under --memory cannot spare.
"""

import logging
import pickle
import sys
from contextlib import suppress

from tokspec.builder.feed import Feed
from tokspec.counting.scale import runs
from tokspec.errors import Error
from tokspec.formats.probes import AWKWARD_TEXTS
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.training.trainer import train


def warm_up(spec: Spec) -> None:
    plain = dict.fromkeys(spec.model.model_fields_set & {"sample_below", "superwords", "balance"})
    spec = spec.model_copy(update={"corpus": (), "model": spec.model.model_copy(update=plain)})
    with suppress(Error):  # The real build will say what is wrong.
        counts = Feed(Progress(), AWKWARD_TEXTS, workers=1).count(spec)
        runs.joined([runs.merge([runs.to_run(counts.words).records], False, 0).words])
        train(counts, spec, Progress())


if __name__ == "__main__":
    logging.disable()
    warm_up(pickle.load(sys.stdin.buffer))
