"""Decode added words with the right spaces where a marker such as ▁ stands for a space.

Such a pipeline may encode the text after an added token as if it were a new text, with a marker
that stands for no space. It may also drop the space before the token.
"""

from tokspec.pipeline import stock
from tokspec.pipeline.decoding import whole_token
from tokspec.pipeline.resolving import spacing_of
from tokspec.spec.components import Decoder, Metaspace, PlainDecoder, Replace
from tokspec.spec.root import Spec

_END = "\ufdd1"  # Marks a word's end while decoding. Unicode keeps this code point for such uses.
_CLOSING = r"[,.;:!?)\]}'’،؟]"


def decoder_for_words(spec: Spec, words: set[str]) -> tuple[Decoder, ...]:
    """The spec's decoder, mended for those of its added tokens that are among `words`."""
    spacing, normalizer = spacing_of(spec), stock.normalizer(spec)
    schemes = [step.prepend_scheme for step in spec.pre_tokenizer if isinstance(step, Metaspace)]
    if not (spacing.marker and spacing.adds_prefix) or spacing.byte_level or "first" in schemes:
        return spec.decoder
    cut = stock.words_function(stock.word_cutter(spec))
    lead = "" if "".join(cut("a ")).endswith(spacing.marker) else spacing.marker
    # Where the marker is not added to a real space, "a," and "a ," have the same ids.
    is_exact = cut("a") != cut(" a")
    guards = []
    for token in spec.ordinary_tokens():
        if token.content in words and (is_exact or token.single_word):
            forms = {token.content}
            if token.normalized and normalizer:
                forms.add(normalizer.normalize_str(token.content))
            guards += [whole_token(text, lead + text + _END) for text in sorted(forms)]
    surplus = " ?" if is_exact else f"(?: (?={_CLOSING}))?"
    ending = [PlainDecoder(type="Fuse"), Replace(regex=_END + surplus, content="")]
    guards = [guard for guard in guards if guard not in spec.decoder]
    has_ending = not guards or ending[-1] in spec.decoder
    return (*guards, *spec.decoder, *(() if has_ending else ending))
