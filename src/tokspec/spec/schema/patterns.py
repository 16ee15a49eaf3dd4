"""The patterns that `Split` knows by name, in the dialect of `tokenizers` (Oniguruma)."""

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s+(?!\S)|\s+"
# SuperBPE's own pattern. llama.cpp's, which is named superbpe, groups only the digits 0 to 9.
THREES_FROM_THE_RIGHT = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"

NAMED_PATTERNS = {
    "gpt2": rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+| ?[^\s\p{{L}}\p{{N}}]+|{_SPACES}",
    "cl100k": "|".join(
        [
            _CONTRACTION,
            _LEAD + r"\p{L}+",
            r"\p{N}{1,3}",
            r" ?[^\s\p{L}\p{N}]+[\r\n]*",
            r"\s*[\r\n]+",
            _SPACES,
        ]
    ),
    "o200k": "|".join(
        [
            f"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?",
            f"{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?",
            r"\p{N}{1,3}",
            r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
            r"\s*[\r\n]+",
            _SPACES,
        ]
    ),
    # Marks and joiners stay with their letters, and a suffix with its apostrophe.
    "multilingual": "|".join(
        [
            r" ?['’]?[\p{L}\p{M}\u200c\u200d]+",
            r" ?\p{N}+",
            r" ?[^\s\p{L}\p{M}\p{N}]+",
            _SPACES,
        ]
    ),
    # What Llama 2 was trained with: words, signs, runs of spaces, digits and line ends.
    "llama2": r"▁?[\p{L}\p{M}\u200c\u200d]+|▁?[^▁\p{L}\p{M}\p{N}\n]+|▁+(?![^▁])|[▁\p{N}\n]",
    # The two that llama.cpp has for words with combining marks, and for superwords.
    "qwen35": "|".join(
        [
            _CONTRACTION,
            _LEAD + r"[\p{L}\p{M}]+",
            r"\p{N}",
            r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*",
            r"\s*[\r\n]+",
            _SPACES,
        ]
    ),
    "superbpe": r"\p{N}+?(?=(?:[0-9]{3})+(?![0-9])|(?!\p{N}))|\P{N}+",
}
