"""Encode a text with the old tokenizer and the new, and align the tokens by their offsets.

    old   [CLS]  post ##fix  sends  mail  [SEP]
    new   [CLS]  postfix     sends  mail  [SEP]

Each column is a span: the fewest tokens on each side that cover the same text.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tokenizers import Encoding

from tokspec.pipeline.bundle import Bundle


class Tokenized(NamedTuple):
    encoding: Encoding
    spans: list[range]  # Positions in the encoding. Both sides have as many spans.


class Aligned(NamedTuple):
    old: Tokenized
    new: Tokenized


class Aligner(NamedTuple):
    old: Bundle
    new: Bundle

    def align(self, *texts: str, add_special_tokens: bool = True) -> Aligned:
        """Align one text, or a pair of them."""
        encodings = [
            side.backend.encode(*texts, add_special_tokens=add_special_tokens) for side in self
        ]
        old_ends, new_ends = map(_token_ends, encodings)
        shared = sorted(old_ends.keys() & new_ends.keys())
        sides = []
        for encoding, ends in zip(encodings, (old_ends, new_ends), strict=True):
            stops = [ends[place] for place in shared]
            sides.append(Tokenized(encoding, [range(*pair) for pair in pairwise([0, *stops])]))
        return Aligned(*sides)

    def split(self, text: str, most_tokens: int) -> Iterator[str]:
        """Halve a text until neither tokenizer gives a part more than `most_tokens`."""
        if len(text) < 2 or all(len(side.encode(text)) <= most_tokens for side in self):
            yield text
            return
        middle = len(text) // 2
        space = text.rfind(" ", 1, middle + 1)
        cut = space if space > 0 else middle
        yield from self.split(text[:cut], most_tokens)
        yield from self.split(text[cut:], most_tokens)


def _token_ends(encoding: Encoding) -> dict[tuple[int, int, int], int]:
    """Map each place where a token ends to the number of tokens up to there.

    A place is a text of the pair, an offset in it, and the number of template tokens after that.
    """
    ends = {}
    text, offset, template_tokens = -1, 0, 0
    tokens = zip(encoding.sequence_ids, encoding.offsets, encoding.special_tokens_mask, strict=True)
    for count, (sequence, (_, end), is_template) in enumerate(tokens, 1):
        if is_template:
            template_tokens += 1
        else:
            offset = max(offset, end) if sequence == text else end
            text, template_tokens = sequence, 0
        ends[text, offset, template_tokens] = count
    return ends
