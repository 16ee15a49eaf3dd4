"""What one tokenizer makes of one text, as sums that batches add to."""

import re
import unicodedata
from dataclasses import dataclass, fields
from itertools import chain, pairwise

import numpy as np

from tokspec.analysis.compare.texts import Batch, Integers
from tokspec.analysis.subject import Subject

# One space between two words goes without saying, as does a joiner. Further spaces are content.
_IMPLIED = re.compile(r"[\s\u200b-\u200d](?<!\s\s)")


@dataclass(frozen=True)
class Totals:
    uses: Integers  # For each id, how many tokens it gave.
    characters: int
    bytes: int
    sentences: int
    exact_sentences: int
    lost_characters: float
    words: int
    lettered_words: int
    whole_words: int
    letters: int
    unspaced_letters: int
    sentence_tokens: list[int]  # For parallel text only.

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def measure(subject: Subject, batch: Batch) -> Totals:
    """Every figure comes from one encoding of the text, which is most of the time taken."""
    id_list, kept, starts, ends = _encode(subject, batch)
    ids = np.array(id_list, np.int64)
    # A token counts for the sentence in which it ends, and a space for the one that follows.
    lasts = np.searchsorted(ends, batch.sentence_ends, "right")
    if subject.decodes_as_spelled and kept == batch.documents:
        exact = len(batch.sentences)
    else:
        exact = _exact_sentences(subject, batch, id_list, lasts.tolist())
    characters, letters = sum(map(len, batch.documents)), batch.letters
    return Totals(
        uses=np.bincount(ids, minlength=subject.size),
        characters=characters,
        bytes=sum(len(document.encode()) for document in batch.documents),
        sentences=len(batch.sentences),
        exact_sentences=exact,
        lost_characters=characters * _lost_share(batch.documents, kept),
        words=letters.words,
        lettered_words=len(letters.starts),
        whole_words=_whole_words(batch, starts, ends, ids != subject.unknown_id),
        letters=letters.total,
        unspaced_letters=letters.unspaced,
        sentence_tokens=np.diff(lasts, prepend=0).tolist() if batch.is_parallel else [],
    )


def _encode(subject: Subject, batch: Batch) -> tuple[list[int], list[str], Integers, Integers]:
    """The ids, each document as its known tokens spell it, and each token's start and end."""
    table = list(subject.all_bytes)
    if subject.unknown_id is not None:
        table[subject.unknown_id] = b""
    # The library's offsets nearly double its time. Tokens that spell the text exactly need none.
    spacing, normalizer = subject.spacing, subject.backend.normalizer
    may_be_exact = spacing.byte_level and not spacing.adds_prefix and normalizer is None
    for with_offsets in (False, True) if may_be_exact else (True,):
        encodings = subject.encode_plain(batch.documents, with_offsets)
        id_lists = [encoding.ids for encoding in encodings]
        kept = [b"".join(map(table.__getitem__, ids)).decode(errors="ignore") for ids in id_lists]
        if kept == batch.documents:
            break
    ids = list(chain.from_iterable(id_lists))
    documents = np.repeat(np.arange(len(id_lists)), list(map(len, id_lists)))
    if with_offsets:
        offsets = chain.from_iterable(chain.from_iterable(e.offsets for e in encodings))
        places = np.cumsum([0, *(len(document) + 1 for document in batch.documents)])
        spans = np.fromiter(offsets, np.int64, 2 * len(ids)).reshape(-1, 2).T + places[documents]
    else:
        spans = _spans_in("".join(kept), subject.byte_lengths[ids]) + documents
    return ids, kept, spans[0], spans[1]


def _spans_in(text: str, lengths: Integers) -> Integers:
    """The characters that each run of bytes touches, for runs that lie end to end."""
    characters = np.cumsum(np.frombuffer(text.encode(), np.uint8) & 0xC0 != 0x80)
    ends = np.cumsum(lengths)
    return np.stack([characters.take(ends - lengths, mode="clip") - 1, characters[ends - 1]])


def _exact_sentences(subject: Subject, batch: Batch, ids: list[int], lasts: list[int]) -> int:
    # With a few neighbours, since a token may span two sentences, and decoders trim their start.
    spans = [ids[max(0, first - 2) : last + 4] for first, last in pairwise([0, *lasts])]
    decoded = subject.backend.decode_batch(spans, skip_special_tokens=False)
    return sum(map(str.__contains__, decoded, batch.sentences))


def _lost_share(documents: list[str], kept: list[str]) -> float:
    """The share of the text that no token stands for. A letter that changes is not lost."""
    if kept == documents:
        return 0
    before, after = sum(map(_content, documents)), sum(map(_content, kept))
    return max(0, before - after) / before if before else 0


def _content(text: str) -> int:
    return len(_IMPLIED.sub("", unicodedata.normalize("NFKD", text)))


def _whole_words(batch: Batch, starts: Integers, ends: Integers, is_known: Integers) -> int:
    """The words that lie within one known token, and touch no other."""
    if not len(starts):
        return 0
    words = batch.letters
    first = np.searchsorted(ends, words.starts, "right")
    is_alone = np.searchsorted(starts, words.ends) - first == 1
    first = first.clip(max=len(starts) - 1)
    is_covered = (starts[first] <= words.starts) & (ends[first] >= words.ends)
    return int(np.count_nonzero(is_alone & is_covered & is_known[first]))
