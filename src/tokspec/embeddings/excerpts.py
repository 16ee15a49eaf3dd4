"""Draw excerpts of a corpus around its new tokens, as inputs for a model with no language head."""

import random
import re
from collections.abc import Collection
from itertools import accumulate
from statistics import fmean

from tokspec.embeddings.matching import bytes_in_text
from tokspec.embeddings.training_text import EncodedPassage
from tokspec.pipeline.bundle import Bundle

# In tokens. A search is a word or a few, and a document is a sentence or more.
QUERY_LENGTHS = (1, 2, 4, 8)
TEXT_LENGTHS = (1, 4, 8, 16, 16, 32, 32, 64)
_MADE_UP_USES = 2
_REST_OF_WORD = re.compile(r"\w{0,20}")


class ExcerptSampler:
    """A token is drawn by the square root of its count, so that a rare one is trained too.

    Each token also has a few made-up uses, in which it is put into other text. The original model
    has an output for any text, so even a term that the corpus lacks can be trained.
    """

    def __init__(
        self, passages: list[EncodedPassage], tokenizer: Bundle, new_ids: Collection[int]
    ) -> None:
        self._tokenizer, self._passages, self._tokens = tokenizer, passages, list(new_ids)
        self._uses: dict[int, list[tuple[EncodedPassage, int]]] = {i: [] for i in new_ids}
        for passage in passages:
            for position, number in enumerate(passage.ids):
                if number in new_ids:
                    self._uses[number].append((passage, position))
        made_up = _MADE_UP_USES * fmean(passage.weight for passage in passages)
        self._weights = {
            number: list(accumulate((passage.weight for passage, _ in uses), initial=made_up))
            for number, uses in self._uses.items()
        }
        self._token_weights = list(accumulate(each[-1] ** 0.5 for each in self._weights.values()))
        self.uses = sum(len(uses) + _MADE_UP_USES for uses in self._uses.values())

    def draw_token(self, chance: random.Random) -> int:
        return chance.choices(self._tokens, cum_weights=self._token_weights)[0]

    def around(self, token: int, length: int, chance: random.Random) -> str:
        """Draw about `length` tokens of text, in whole words, that hold `token`."""
        use = chance.choices([None, *self._uses[token]], cum_weights=self._weights[token])[0]
        text, position = (use[0].text, use[1]) if use else self._made_up_use(token, chance)
        offsets = self._tokenizer.encode(text).offsets
        first = max(0, min(position - chance.randrange(length), len(offsets) - length))
        start, end = offsets[first][0], offsets[first : first + length][-1][1]
        start -= _word_length(text[:start][::-1])
        end += _word_length(text[end:])
        return text[start:end]

    def _made_up_use(self, token: int, chance: random.Random) -> tuple[str, int]:
        """Put a token's text after a word of any passage. Return that, and the token's position."""
        text = chance.choice(self._passages).text
        cut = chance.randrange(len(text))
        cut += _word_length(text[cut:])
        own = bytes_in_text(self._tokenizer, token).decode(errors="ignore")
        before = text[:cut] + (" " if token in self._tokenizer.added_ids.values() else "")
        return before + own + text[cut:], len(self._tokenizer.encode(text[:cut]))


def _word_length(text: str) -> int:
    """Count the letters at the start of a text. A language without spaces needs a limit."""
    return len(_REST_OF_WORD.findall(text)[0])
