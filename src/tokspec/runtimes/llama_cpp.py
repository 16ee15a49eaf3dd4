"""llama.cpp: what its four kinds of vocabulary can serve."""

from collections.abc import Iterator
from typing import Literal

from tokenizers.models import BPE

from tokspec import bytelevel
from tokspec.formats.vocab_txt import bert_stages
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.ids import is_reserved
from tokspec.pipeline.post_processor import Frame
from tokspec.runtimes.added_tokens import flag_mismatches, overlap_mismatches
from tokspec.runtimes.facts import Mismatch, facts_of
from tokspec.runtimes.pieces import PieceModel
from tokspec.runtimes.tiktoken import byte_level_mismatches
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_ASK_FOR_IT = "Train with `runtimes: [llama.cpp]`, and leave {} to it."


def vocabulary_kind(bundle: Bundle) -> Literal["gpt2", "llama", "t5", "bert"] | None:
    """Name llama.cpp's algorithm for such a model, if it has one."""
    if bundle.spacing.byte_level:
        return "gpt2" if bundle.model.type == "BPE" else None
    if bundle.model.type == "WordPiece":
        return "bert"
    if bundle.spacing.marker and bundle.model.type != "WordLevel":
        return "llama" if bundle.model.type == "BPE" else "t5"
    return None


def llama_cpp_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    kind, stripped = vocabulary_kind(bundle), []
    if kind is None:
        yield Mismatch(
            "has byte-level BPE, BPE and Unigram with ▁, and WordPiece, and this is none of them",
            "Start from a preset such as chatml or llama2.",
        )
        return
    if kind == "gpt2":
        yield from _bpe_mismatches(bundle)
        stripped = [token for row in _rows_for(bundle) for token in row.get("lstrip", ())]
    elif kind == "bert":
        yield from _word_piece_mismatches(bundle)
    else:
        yield from _piece_mismatches(PieceModel(bundle))
    if max(map(len, Frame.of(bundle))) > 1:
        fix = "Put the others into the text, or into a chat template."
        yield Mismatch("adds at most one special token before a text, and one after it", fix)
    yield from flag_mismatches(bundle, "llama.cpp", stripped)
    yield from overlap_mismatches(bundle)


def _splits(bundle: Bundle) -> Iterator[str]:
    """Yield the regular expressions that split the text in turn, or any other step's type."""
    steps = bundle.steps("pre_tokenizer")
    for step in steps:
        isolates = (step.get("behavior"), step.get("invert")) == ("Isolated", False)
        keeps_matches = (step.get("behavior"), step.get("invert")) == ("Removed", True)
        regex = step.get("pattern", {}).get("Regex")
        if step["type"] == "ByteLevel" and step is steps[-1]:
            if step["use_regex"]:
                yield NAMED_PATTERNS["gpt2"]
        elif step.get("individual_digits"):
            yield r"\p{N}"
        elif regex and (isolates or (keeps_matches and regex in NAMED_PATTERNS.values())):
            yield regex
        else:
            yield step["type"]


def _rows_for(bundle: Bundle) -> list[Json]:
    splits = list(_splits(bundle))
    return [
        row
        for row in facts_of("llama.cpp").pre_tokenizers
        if [NAMED_PATTERNS.get(split, split) for split in row["splits"]] == splits
    ]


def pre_tokenizer_name(bundle: Bundle) -> str:
    """Choose among the pre-tokenizers that split alike. Some look a word up before they merge."""
    rows = _rows_for(bundle)
    stripped = {token.content for token in bundle.added_tokens if token.lstrip}
    rows = [row for row in rows if stripped <= set(row.get("lstrip", ()))]
    if _looks_up_alike(rows[0], bundle) or not unreached_words(bundle):
        return rows[0]["name"]
    return next(row["name"] for row in rows if _looks_up_alike(row, bundle))


def _looks_up_alike(row: Json, bundle: Bundle) -> bool:
    return row.get("ignore_merges", False) == bundle.model.ignore_merges


def _bpe_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    yield from byte_level_mismatches(bundle)
    rows = _rows_for(bundle)
    has_same_lookup = any(_looks_up_alike(row, bundle) for row in rows)
    if not rows:
        yield Mismatch(
            "has only its own pre-tokenizers, and none of them splits like this one",
            _ASK_FOR_IT.format("the pre-tokenizer and superwords.regex")
            + " Or use Split with the named pattern gpt2, cl100k or qwen35.",
        )
    elif not has_same_lookup and (words := unreached_words(bundle)):
        cause = f"does not look words up whole with this pattern, and no merges make {words[0]!r}"
        yield Mismatch(cause, "Set model.ignore_merges: false.")
    yield from (Mismatch(row["limit"], scope="limit") for row in rows if "limit" in row)
    if bundle.model.unk_token and not bundle.model.ids.keys() >= set(bytelevel.ALPHABET):
        yield Mismatch("drops a byte that has no token, where this model gives its unknown token")


def _word_piece_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    wanted = bert_stages({})
    normalizers = [wanted["normalizer"] | {"strip_accents": strip} for strip in (None, True)]
    is_uncased = bundle.tokenizer_json["normalizer"] in normalizers
    if not is_uncased or bundle.steps("pre_tokenizer") != [wanted["pre_tokenizer"]]:
        cause = "runs WordPiece only with uncased BERT's normalizer and pre-tokenizer"
        yield Mismatch(cause, "Start from bert-uncased, with no language's rules.")
    if not bundle.model.prefix:
        yield Mismatch("needs a prefix such as ## on the tokens that continue a word")
    if not all(Frame.of(bundle)):
        yield Mismatch("always puts [CLS] and [SEP] around WordPiece's tokens", "Add a template.")
    yield Mismatch(
        "keeps combining marks, loses parts of Hangul syllables and has no limit on a word's "
        "length, so Korean and text with combining marks, as in Indic scripts, get other ids",
        scope="limit",
    )


def _piece_mismatches(described: PieceModel) -> Iterator[Mismatch]:
    yield from described.mismatches()
    model = described.bundle.model
    if model.type == "BPE":
        if not (model.byte_fallback and model.ids.keys() >= set(bytelevel.FALLBACK_TOKENS)):
            yield Mismatch("needs byte fallback for ▁ BPE", "Set model.byte_fallback: true.")
        if described.character_steps or described.collapses_spaces:
            cause = "has no normalizer for ▁ BPE, and keeps every space"
            yield Mismatch(cause, "Start from the llama2 preset, and set no normalizer.")
    elif model.byte_fallback:
        yield Mismatch("has no byte fallback for Unigram", "Set model.byte_fallback: false.")
    elif described.collapses_spaces and not described.adds_prefix:
        yield Mismatch("adds a space prefix wherever it collapses spaces", "Keep the prefix.")
    if described.symbols and described.adds_prefix:
        cause = (
            f"puts a space prefix after a user-defined symbol such as {min(described.symbols)!r}"
        )
        yield Mismatch(cause, "Make the symbols special tokens.", "prefix")
    places = []
    if described.adds_prefix and not described.prefixes_after_tokens:
        places.append("after a special token")
    if described.odd_edge:
        places.append(f"in a text like {described.odd_edge!r}")
    if places:
        cause = f"differs in the space prefix {' and '.join(places)}"
        yield Mismatch(cause, _ASK_FOR_IT.format("the prefix"), "prefix")
    yield from described.limits()


def unreached_words(bundle: Bundle) -> list[str]:
    """List the tokens that only whole-word lookup finds, since the merges would split them."""
    model = bundle.model
    merging = BPE(model.ids, list(map(tuple, model.merges)))
    words = (token for token in model.ids if not (token in bundle.added_ids or is_reserved(token)))
    return [word for word in words if len(merging.tokenize(word)) > 1]
