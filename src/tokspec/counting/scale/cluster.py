"""Count on a Dask cluster.

Workers read and count shards, and add the counts up by ranges of the words' hashes, so that none
holds them all. Shards go out in waves, and each wave's sums come back as one run. That bounds the
task graph, and gives the count places to resume from.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise, takewhile
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import tokenizers

from tokspec._version import __version__
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.readings import Reading
from tokspec.corpus.shards import Shard
from tokspec.counting.scale import runs
from tokspec.counting.scale.checkpoints import ResumableCount
from tokspec.counting.scale.runs import BUCKETS, Run
from tokspec.counting.shard_counter import ShardCounter
from tokspec.counting.shared_table import SharedTable
from tokspec.errors import Error, InputError, reason, without_credentials
from tokspec.kernels.pieces import Array

_LEAST_SHARD_BYTES, _MOST_SHARD_BYTES = 1 << 18, 1 << 28
_SHARDS_PER_THREAD = 8
# Of a wave's ranks, 32 bits number a shard's words and 14 the shards.
_RANK_BITS, _MOST_SHARDS = 32, 1 << 14
_FETCHED_BYTES = 8 << 20
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 600
_SAME_EVERYWHERE = "The scheduler and every worker need the same tokspec and tokenizers as here."


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client for an address. A caller's own client is left open."""
    import distributed

    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {without_credentials(scheduler)}: "
            f"{reason(error, scheduler)}.",
            "`dask scheduler` starts one, and prints its address.",
        ) from None
    with client:
        yield client


def shard_bytes(corpus: Corpus) -> int:
    """Choose a shard size from the corpus alone, so that any cluster can resume the count."""
    for shard in corpus.shards:
        is_local = "://" not in shard.source.location
        if shard.source.texts or (is_local and not shard.files[0].version):
            raise InputError(
                f"{corpus.readings[shard.number].name} cannot be read by a cluster's workers.",
                "Give files or URLs that they can all open, or count without a scheduler.",
            )
    return min(max(1 << (corpus.size // 256).bit_length(), _LEAST_SHARD_BYTES), _MOST_SHARD_BYTES)


class _Wave(NamedTuple):
    shards: Sequence[Shard]
    summaries: list[Any]  # A future for each shard,
    sums: list[Any]  # and one for each range of hashes.


def count_on(client: Any, count: ResumableCount) -> None:
    waves: list[_Wave] = []
    try:
        with _explained():
            _check_workers(client, count)
            sent = count.done
            while count.done < len(count.shards):
                # With a second wave waiting, the workers are not idle while the first is fetched.
                while len(waves) < 2 and sent < len(count.shards):
                    waves.append(_send(client, count.shards[sent:], count.counter))
                    sent += len(waves[-1].shards)
                _receive(client, waves[0], count)
                count.done += len(waves.pop(0).shards)
                count.checkpoint_if_due()
    finally:
        for future in (future for wave in waves for future in wave.summaries + wave.sums):
            future.release()


@contextmanager
def _explained() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker:
        raise Error(
            "the same task ended several workers in a row, most likely for lack of memory.",
            "Give each worker more with `dask worker --memory-limit`, or use smaller files.",
        ) from None
    except ImportError as error:
        raise InputError(f"the cluster cannot count: {error}.", _SAME_EVERYWHERE) from error
    except (CancelledError, OSError) as error:
        raise Error(
            f"the cluster stopped answering: {reason(error)}.", "Run this again."
        ) from error


def _versions() -> str:
    return f"tokspec {__version__} and tokenizers {tokenizers.__version__}"


def _check_workers(client: Any, count: ResumableCount) -> None:
    if not client.nthreads():
        count.progress.note("The cluster has no workers yet. Waiting for `dask worker` to join it.")
        client.wait_for_workers(1, _WORKER_SECONDS)
    # A worker that has died meanwhile gives an OSError, and is no reason to stop.
    found = client.run(_versions, on_error="return") | {
        "scheduler": client.run_on_scheduler(_versions)
    }
    for address, versions in found.items():
        if versions != _versions() and not isinstance(versions, OSError):
            raise InputError(f"{address}: {versions}; here: {_versions()}.", _SAME_EVERYWHERE)


def _send(client: Any, pending: Sequence[Shard], counter: ShardCounter) -> _Wave:
    threads = max(1, sum(client.nthreads().values()))
    shards = pending[: min(threads * _SHARDS_PER_THREAD, _MOST_SHARDS)]
    shards = list(takewhile(lambda shard: shard.group == pending[0].group, shards))
    # Not pure: a file may have changed since an earlier count with the same arguments.
    counted = [client.submit(_count, _Order(shard, counter), pure=False) for shard in shards]
    partitions = min(max(2, min(threads, len(shards))), 128)
    in_order = counter.pipeline.model.keeps_order
    sums = []
    for first, last in pairwise(BUCKETS * n // partitions for n in range(partitions + 1)):
        parts = client.map(_part, counted, first=first, last=last, pure=False)
        sums.append(client.submit(_add_up, parts, in_order, pure=False))
    return _Wave(shards, client.map(itemgetter(0), counted, pure=False), sums)


def _receive(client: Any, wave: _Wave, count: ResumableCount) -> None:
    for shard, future in zip(wave.shards, wave.summaries, strict=True):
        count.corpus.readings[shard.number].extend(future.result())
        count.counter.advance(shard.size)
    offsets = client.gather(client.map(attrgetter("offsets"), wave.sums, pure=False))
    count.store.turn_to(wave.shards[0].group)
    count.store.add_run(np.sum(offsets, axis=0), _fetched(client, wave.sums, offsets))


def _fetched(client: Any, sums: list[Any], offsets: list[Array]) -> Iterator[Array]:
    for future, own in zip(sums, offsets, strict=True):
        for start in range(0, own[-1], _FETCHED_BYTES):
            with _explained():  # Or it would be reported as a fault of the local disk.
                records = client.submit(_records, future, start, pure=False).result()
            yield records


# What follows runs on the workers.


class _Order:
    """A task's arguments. Dask logs those of a failed task, and these may hold credentials."""

    def __init__(self, shard: Shard, counter: ShardCounter) -> None:
        self.shard = replace(shard, number=0)
        self.pipeline, self.with_contexts = counter.pipeline, counter.with_contexts


def _count(order: _Order) -> tuple[Reading, Run]:
    counter, words = ShardCounter(order.pipeline, with_contexts=order.with_contexts), SharedTable()
    reading = Reading(order.shard.source.name)
    counter.add([order.shard], [reading], words)
    return reading, runs.to_run(words.take_words())


def _part(counted: tuple[Reading, Run], first: int, last: int) -> Array:
    return counted[1].part(range(first, last)).copy()


def _add_up(parts: list[Array], in_order: bool) -> Run:
    return runs.to_run(*runs.merge(parts, in_order, _RANK_BITS))


def _records(run: Run, start: int) -> Array:
    return run.records[start : start + _FETCHED_BYTES]
