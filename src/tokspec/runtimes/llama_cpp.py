"""llama.cpp: what its four kinds of vocabulary can serve."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from tokspec import bytelevel
from tokspec.formats.gguf.pre_tokenizers import pre_tokenizers
from tokspec.formats.gguf.reader import NOT_STRIPPED
from tokspec.formats.vocab_txt import bert_stages
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json, normalized
from tokspec.pipeline.post_processor import Frame
from tokspec.runtimes.added_tokens import flag_mismatches, overlap_mismatches
from tokspec.runtimes.examples import ORDINARY_TEXTS, mismatch_of
from tokspec.runtimes.facts import Facts, Mismatch, facts_of
from tokspec.runtimes.llama_cpp_bpe import bpe_mismatches, pre_tokenizer_row
from tokspec.runtimes.pieces import PieceModel


def checkout_facts(checkout: Path) -> Facts:
    """Bring the facts up to date with the source of llama.cpp in a checkout."""
    facts, path = facts_of("llama.cpp"), checkout / "src" / "llama-vocab.cpp"
    if not path.is_file():
        return facts
    source = path.read_text("utf-8")
    rows = list(facts.pre_tokenizers)
    for name in re.findall(r'tokenizer_pre == "([^"]+)"', source):
        known = pre_tokenizers().get(name)
        if not known or not known.byte_level or name == "default":
            continue
        # An older name is better where there is one, as more builds load it.
        if all(pre_tokenizers()[row["name"]].splits != known.splits for row in rows):
            rows.append({"name": name})
    limits = [limit for limit in facts.limits if limit.get("source", "") in source]
    features = [name for name, sign in facts.newer_features.items() if re.search(sign, source)]
    return facts._replace(pre_tokenizers=rows, limits=limits, features=features)


def vocabulary_kind(bundle: Bundle) -> Literal["gpt2", "llama", "t5", "bert"] | None:
    """Name llama.cpp's algorithm for such a model, if it has one."""
    if bundle.spacing.byte_level:
        return "gpt2" if bundle.model.type == "BPE" else None
    if bundle.model.type == "WordPiece":
        return "bert"
    if bundle.spacing.marker and bundle.model.type != "WordLevel":
        return "llama" if bundle.model.type == "BPE" else "t5"
    return None


def llama_cpp_mismatches(bundle: Bundle, facts: Facts) -> Iterator[Mismatch]:
    kind, applied = vocabulary_kind(bundle), {"rstrip": rstripped_tokens(bundle)}
    if kind is None:
        yield Mismatch(
            "has byte-level BPE, BPE and Unigram with ▁, and WordPiece, and this is none of them",
            "Start from a preset such as chatml or llama2.",
        )
        return
    if kind == "gpt2":
        row = pre_tokenizer_row(bundle, facts)
        yield from bpe_mismatches(bundle, row, facts)
        applied["lstrip"] = row.get("lstrip", ())
    elif kind == "bert":
        yield from _word_piece_mismatches(bundle, facts)
    else:
        yield from _piece_mismatches(PieceModel(bundle))
    before, after = Frame.of(bundle)
    if left_out := [bundle.backend.id_to_token(number) for number in before[1:] + after[1:]]:
        cause = f"adds one special token at each end of a text, and so not {' '.join(left_out)}"
        yield Mismatch(cause, "Write them in the text, or use the chat template.", "minor")
    yield from flag_mismatches(bundle, facts, applied)
    yield from overlap_mismatches(bundle)


def rstripped_tokens(bundle: Bundle) -> Collection[str]:
    """List the tokens that `RSTRIP_NAME` gives rstrip, if that is right for most of them."""
    if not bundle.added_ids.keys() >= {"</s>", *NOT_STRIPPED}:  # llama.cpp looks them up.
        return ()
    tokens = [token for token in bundle.added_tokens if token.content not in NOT_STRIPPED]
    is_right = 2 * sum(token.rstrip for token in tokens) > len(tokens)
    return {token.content for token in tokens} if is_right else ()


def bert_settings(bundle: Bundle) -> Json:
    """Tell whether the normalizer lowercases, and whether it strips accents."""
    probe = normalized(bundle.backend.normalizer, "Aé")
    return {"lowercase": "a" in probe, "strip_accents": probe.endswith("e")}


def _word_piece_mismatches(bundle: Bundle, facts: Facts) -> Iterator[Mismatch]:
    stages, settings = bert_stages({}), bert_settings(bundle)
    if "cased" in facts.features and not all(settings.values()):
        stages["normalizer"] |= settings
        cause = "keeps capitals and accents in WordPiece only in builds as new as this checkout"
        yield Mismatch(cause, scope="limit")
    wanted = stages["normalizer"]
    normalizers = [wanted, wanted | {"strip_accents": None}, wanted | {"strip_accents": True}]
    is_same = bundle.tokenizer_json["normalizer"] in normalizers
    if not is_same or bundle.steps("pre_tokenizer") != [stages["pre_tokenizer"]]:
        cause = "runs WordPiece only with uncased BERT's normalizer and pre-tokenizer"
        fix = "Start from bert-uncased, with no language's rules."
        yield mismatch_of(bundle, stages, cause, fix)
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
    bundle, model = described.bundle, described.bundle.model
    if model.type == "BPE":
        if not described.has_every_byte:
            cause = "needs byte fallback for ▁ BPE, and fails on a character that has no token"
            yield Mismatch(cause, "Train one with model.byte_fallback: true.")
        if described.character_steps or described.collapses_spaces:
            cause = "has no normalizer for ▁ BPE, and keeps every space"
            fix = "Start from the llama2 preset, and set no normalizer."
            yield mismatch_of(bundle, described.plain_stages, cause, fix)
    elif model.byte_fallback:
        fallback = set(bytelevel.FALLBACK_TOKENS)
        texts = (t for t in ORDINARY_TEXTS if fallback.intersection(bundle.encode(t).tokens))
        text = next(texts, None)
        cause = f"has no byte fallback for Unigram: see {text or '🐈'!r}"
        fix = "Train one with model.byte_fallback: false."
        yield Mismatch(cause, fix, "text" if text else "minor")
    elif described.collapses_spaces and not described.adds_prefix:
        cause = "adds a space prefix wherever it collapses spaces: see 'The cat'"
        yield Mismatch(cause, "Keep the prefix.")
    if model.type == "Unigram":
        yield from _cut_characters(described)
    if described.symbols and described.adds_prefix:
        cause = (
            f"puts a space prefix after a user-defined symbol such as {min(described.symbols)!r}"
        )
        yield Mismatch(cause, "Make the symbols special tokens.", "minor")
    places = []
    if described.adds_prefix and not described.prefixes_after_tokens:
        places.append("after a special token")
    if described.odd_edge:
        places.append(f"in a text like {described.odd_edge!r}")
    if places:
        cause = f"differs in the space prefix {' and '.join(places)}"
        fix = "Build it with `runtimes: [llama.cpp]`, and leave the space prefix unset."
        yield Mismatch(cause, fix, "minor")
    yield from described.limits()


def _cut_characters(described: PieceModel) -> Iterator[Mismatch]:
    """Find a user-defined token beyond ASCII, of which Unigram's normalizer matches any start."""
    bundle = described.bundle
    tokens = sorted(described.symbols | (bundle.added_ids.keys() - bundle.special_ids.keys()))
    beyond_ascii = [token for token in tokens if not token.isascii()]
    for token in sorted(beyond_ascii, key=lambda token: token[0].isascii())[:1]:
        cause = f"breaks other characters that begin with the same bytes as the token {token!r}"
        fix = "List a word in model.require, and make a marker a special token."
        yield Mismatch(cause, fix, "limit" if token[0].isascii() else "text")
