"""Write tiktoken's rank file."""

from tokspec import bytelevel
from tokspec.errors import import_extra
from tokspec.exporters.conversion import (
    Converted,
    Inexpressible,
    reached_by_rank,
    require_same_ids,
    texts_around,
)
from tokspec.formats.probes import TRIAL_TEXTS
from tokspec.formats.tiktoken import to_rank_file
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ids import is_reserved
from tokspec.spec.schema.patterns import NAMED_PATTERNS


def to_tiktoken(bundle: Bundle) -> Converted:
    tiktoken = import_extra("tiktoken", "tiktoken", "Trying the export in its reader")
    *splits, last = bundle.steps("pre_tokenizer")
    whole = NAMED_PATTERNS["gpt2"] if last["use_regex"] else r"[\s\S]+"
    pattern = splits[0]["pattern"]["Regex"] if splits else whole
    ranks, settings = ranks_of(bundle), {"pat_str": pattern, "special_tokens": bundle.added_ids}
    try:
        reader = tiktoken.Encoding("trial", mergeable_ranks=ranks, **settings)
    except ValueError as error:
        raise Inexpressible(f"tiktoken refuses its pattern: {error}") from error
    texts = [*TRIAL_TEXTS, *texts_around(bundle.added_ids)]
    require_same_ids(bundle, lambda text: reader.encode(text, allowed_special="all"), texts)
    framed = bundle.backend.encode("").tokens
    return Converted(
        {"tokenizer.tiktoken": to_rank_file(ranks)},
        settings,
        [f"tiktoken puts no {' or '.join(framed)} around a text."] if framed else [],
    )


def ranks_of(bundle: Bundle) -> dict[bytes, int]:
    """Rank the tokens that text can produce, if merging by id does what the merges do."""
    model = bundle.model
    tokens = {*bytelevel.ALPHABET, *map("".join, model.merges)}
    if model.ignore_merges:
        tokens.update(t for t in model.ids if not (t in bundle.added_ids or is_reserved(t)))
    ranks = {
        token: model.ids[token] for token in filter(set(bytelevel.ALPHABET).issuperset, tokens)
    }
    reached = reached_by_rank(model, ranks)
    kept = ranks if model.ignore_merges else reached  # tiktoken looks every word up whole first.
    return {bytelevel.to_bytes(token): ranks[token] for token in kept}
