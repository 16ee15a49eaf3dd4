"""The checks that a build runs."""

from collections.abc import Sequence

from tokspec import bytelevel
from tokspec.checks.characters_lost import check_encoding, check_lost, lost_characters
from tokspec.checks.chat_template import check_chat_template
from tokspec.checks.findings import Finding
from tokspec.checks.ids import check_ids
from tokspec.checks.round_trip import check_round_trip
from tokspec.checks.special_tokens import check_tokens
from tokspec.formats.probes import AWKWARD_TEXTS
from tokspec.pipeline import hf
from tokspec.pipeline.assemble import assemble
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.resolve import spacing_of
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.root import Spec


def check_bundle(bundle: Bundle, texts: Sequence[str] = ()) -> list[Finding]:
    """Check a tokenizer on awkward text, and on `texts`."""
    if failures := list(check_encoding(bundle)):
        return [*check_ids(bundle, bundle.config), *failures]
    texts = [*AWKWARD_TEXTS, *texts]
    lost = lost_characters(bundle, texts)
    return [
        *check_ids(bundle, bundle.config),
        *check_tokens(bundle),
        *check_lost(bundle, lost),
        *check_round_trip(bundle, texts, lost),
        *check_chat_template(bundle),
    ]


def check_pipeline(spec: Spec) -> list[Finding]:
    """Check a resolved spec before anything is counted, on a stand-in for its vocabulary."""
    cut = hf.words_function(hf.word_splitter(spec))
    words = [word for text in AWKWARD_TEXTS for word in cut(text)]
    model, marker = spec.model, spacing_of(spec).marker
    letters = {c for c in "".join(words) if c.isascii() or c == marker or not model.falls_back}
    letters.update(bytelevel.ALPHABET if spec.is_byte_level else ())
    forms = {
        prefix + letter + suffix
        for letter in letters
        for prefix in ("", model.prefix)
        for suffix in ("", model.suffix)
    }
    tokens = sorted(set(words) if model.type == "WordLevel" else forms)
    return check_bundle(assemble(spec, Vocabulary(tokens, scores=[-1.0] * len(tokens))))
