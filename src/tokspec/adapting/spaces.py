"""Decode added words with the right spaces where a marker such as ▁ stands for a space.

Such a pipeline may encode the text after an added token as if it were a new text, with a marker
that stands for no space. It may also drop the space before the token.
"""

from tokspec.pipeline import stock
from tokspec.pipeline.decoding import whole_token
from tokspec.pipeline.resolving import spacing_of
from tokspec.spec.components import Decoder, Metaspace, PlainDecoder, Prepend, Replace
from tokspec.spec.root import Spec

_END = "\ufdd1"  # Marks a word's end while decoding. Unicode keeps this code point for such uses.
_CLOSING = r"[,.;:!?)\]}'’،؟]"


def decoder_for_words(spec: Spec, words: set[str]) -> tuple[Decoder, ...]:
    """The spec's decoder, mended for those of its added tokens that are among `words`."""
    spacing, normalizer = spacing_of(spec), stock.normalizer(spec)
    is_prepended = any(isinstance(step, Prepend) for step in spec.normalizer)
    schemes = {step.prepend_scheme for step in spec.pre_tokenizer if isinstance(step, Metaspace)}
    if not spacing.marker or spacing.byte_level or not (is_prepended or "always" in schemes):
        return spec.decoder
    guards = []
    for token in spec.ordinary_tokens():
        if token.content not in words or not (is_prepended or token.single_word):
            continue
        lead = spacing.marker if spacing.drops_spaces else ""
        forms = [token.content]
        forms += (
            [normalizer.normalize_str(token.content)] if token.normalized and normalizer else []
        )
        guards += [whole_token(text, lead + text + _END) for text in dict.fromkeys(forms)]
    # Prepend adds its marker to a real space too. Metaspace does not, so there "a," and "a ,"
    # have the same ids, and the first is far likelier.
    surplus = " ?" if is_prepended else f"(?: (?={_CLOSING}))?"
    ending = [PlainDecoder(type="Fuse"), Replace(regex=_END + surplus, content="")]
    guards = [guard for guard in guards if guard not in spec.decoder]
    has_ending = not guards or ending[-1] in spec.decoder
    return (*guards, *spec.decoder, *(() if has_ending else ending))
