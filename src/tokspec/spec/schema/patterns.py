"""The patterns that `Split` knows by name, in the dialect of `tokenizers` (Oniguruma)."""

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s+(?!\S)|\s+"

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
}
