"""Cut a vocabulary down to the tokens that a few texts could use.

A trial of a dozen texts needs a few thousand of Gemma's 262,000 tokens. Keeping every token that
is a part of those texts gives the same result, even under a pipeline that splits them elsewhere.
"""

from collections.abc import Container, Iterable
from itertools import count, product

import numpy as np

from tokspec import bytelevel
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import words_function
from tokspec.pipeline.post_processor import renumbered
from tokspec.pipeline.saved_model import SavedModel

FIRST_IDS = 1000  # These do not move, since a tokenizer class may have them in its code.
_HEAD = 8  # A token is kept if so many of its first characters occur, so long texts stay cheap.


def reduced(
    bundle: Bundle, texts: Iterable[str], left_out: Container[str] = ()
) -> tuple[Bundle, dict[int, int]]:
    """Make a small tokenizer.json with the same tokens for these texts. Also map old ids to new.

    It has all the added tokens, except those that are `left_out`.
    """
    model, tokens = bundle.model, bundle.vocabulary.tokens
    heads, kept = _heads_in(bundle, texts), {*bundle.added_ids, *tokens[:FIRST_IDS]}
    kept.update(bytelevel.FALLBACK_TOKENS, [model.unk_token or ""])
    kept.update(tokens[number] for _, number in bundle.template_ids if number < len(tokens))
    if model.scores:  # The lowest score sets that of the unknown token.
        kept.add(tokens[model.scores.index(min(model.scores))])
    # With every character, a text that another pipeline rewrites does not become unknown.
    bare = map(model.strip_affixes, tokens) if model.prefix or model.suffix else tokens
    old_ids = [
        number
        for number, (token, text) in enumerate(zip(tokens, bare, strict=True))
        if (len(text) == 1 or token[:_HEAD] in heads or token in kept) and token not in left_out
    ]
    new_ids = dict(zip(old_ids, count()))
    # An added token that the file's model lacks gets its id from the order of loading.
    size = bundle.source.model_size if bundle.source else model.size
    added = (token for token in bundle.added_tokens if token.id in new_ids)
    parts = {
        "added_tokens": [token._replace(id=new_ids[token.id])._asdict() for token in added],
        "post_processor": renumbered(bundle.tokenizer_json["post_processor"], new_ids),
        "model": _with_only(model, [number for number in old_ids if number < size]),
    }
    return Bundle(bundle.tokenizer_json | parts), new_ids


def _heads_in(bundle: Bundle, texts: Iterable[str]) -> set[str]:
    """List how each part of the texts starts as the model sees it, also with a space before it."""
    model, words = bundle.model, words_function(bundle.stages)
    spaces = {"".join(words(text))[:-1] for text in ("a", " a")}
    forms = set(product({"", model.prefix, *spaces}, {"", model.suffix}))
    parts = {
        whole[start : start + length]
        for whole in {"".join(words(text)) for text in texts}
        for start, length in product(range(len(whole)), range(_HEAD + 1))
    }
    return {(before + part + after)[:_HEAD] for before, after in forms for part in parts}


def _with_only(model: SavedModel, old_ids: list[int]) -> SavedModel:
    ids = {model.tokens[old]: new for new, old in enumerate(old_ids)}
    if model.type == "Unigram":
        rows = [model["vocab"][number] for number in old_ids]
        return SavedModel(model | {"vocab": rows, "unk_id": ids.get(model.unk_token or "")})
    if model.type != "BPE":
        return SavedModel(model | {"vocab": ids})
    making = np.flatnonzero(np.isin(model.made_ids, old_ids)).tolist()
    merges = [pair for pair in map(model.merges.__getitem__, making) if ids.keys() >= set(pair)]
    return SavedModel(model | {"vocab": ids, "merges": merges})
