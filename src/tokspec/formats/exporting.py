"""What the writers share whose formats hold only a vocabulary."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from tokenizers.models import BPE

from tokspec.formats.merges import last_merges
from tokspec.formats.probes import EVERYDAY_TEXTS, UNUSUAL_TEXTS, first_difference
from tokspec.pipeline.bundle import Bundle, SavedModel
from tokspec.pipeline.hf import Json
from tokspec.pipeline.ids import is_reserved


class Inexpressible(Exception):
    """The format cannot hold this tokenizer. The message says why."""


class Converted(NamedTuple):
    """A tokenizer in another format, not yet on the disk."""

    files: dict[str, bytes]
    settings: Json  # What the files cannot hold, as the arguments of their reader.
    notes: list[str]


def require_model(bundle: Bundle, kind: str) -> SavedModel:
    if bundle.model.type != kind:
        raise Inexpressible(f"its model is {bundle.model.type}, and that format is for {kind}")
    return bundle.model


def whole_words(bundle: Bundle) -> list[str]:
    """The tokens that BPE looks up as whole words, before it merges."""
    tokens = bundle.model.ids if bundle.model.ignore_merges else ()
    return [token for token in tokens if not (token in bundle.added_ids or is_reserved(token))]


def unreached_words(bundle: Bundle) -> list[str]:
    """The tokens whose own text the merges alone would split. Looking words up finds them."""
    model = bundle.model
    merging = BPE(model.ids, list(map(tuple, model.merges)))
    words = (token for token in model.ids if not (token in bundle.added_ids or is_reserved(token)))
    return [word for word in words if len(merging.tokenize(word)) > 1]


def reached_by_rank(model: SavedModel, ranks: Mapping[str, int]) -> list[str]:
    """The tokens that an encoder can give which merges by these ranks, as tiktoken does.

    Raises `Inexpressible` unless that encoder does what the model's merges do.
    """
    place = {tuple(merge): number for number, merge in enumerate(model.merges)}
    ordered = sorted(ranks, key=ranks.__getitem__)
    merges = last_merges(ordered, [ranks[token] for token in ordered])
    for merge, following in pairwise([*filter(None, merges), ()]):
        if merge not in place or place[merge] > place.get(following, len(place)):
            raise Inexpressible(
                f"its reader merges in the order of the tokens, which gives {''.join(merge)!r} "
                "another place than the merges do"
            )
    pairs = zip(ordered, merges, strict=True)
    return [token for token, merge in pairs if merge or len(token) == 1]


def token_settings(bundle: Bundle) -> Json:
    others = [token for token in bundle.added_ids if token not in bundle.roles.values()]
    return bundle.roles | ({"additional_special_tokens": others} if others else {})


def pipeline_notes(bundle: Bundle, stages: Json, namesake: str) -> list[str]:
    """Warn if the `stages` that the format's readers supply give other tokens."""
    difference = first_difference(bundle, stages, EVERYDAY_TEXTS + UNUSUAL_TEXTS)
    if difference is None:
        return []
    return [
        f"These files hold no pipeline, and this tokenizer's is not {namesake}'s, with which "
        f"{difference} Give the reader this tokenizer's normalizer and pre-tokenizer."
    ]
