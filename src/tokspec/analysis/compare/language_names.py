"""Name the languages of parallel files in English, from Unicode's locale data."""

import re
from collections.abc import Container

_CODE = re.compile(r"([a-z]{2,3})(?:[-_](?:[A-Z][a-z]{3}|[A-Z]{2}))?")


def language_names(stems: list[str], parallel: Container[str]) -> dict[str, str]:
    """Return a distinct name for each text. One that is no parallel language keeps its own.

    >>> stems = ["pes_Arab", "zho_Hans", "zho_Hant"]
    >>> list(language_names(stems, stems).values())
    ['Persian', 'Chinese (zho_Hans)', 'Chinese (zho_Hant)']
    """
    plain = [_english_name(stem) if stem in parallel else stem for stem in stems]
    return {
        stem: f"{name} ({stem})" if plain.count(name) > 1 and name != stem else name
        for stem, name in zip(stems, plain, strict=True)
    }


def _english_name(stem: str) -> str:
    from babel.core import Locale, get_global

    code = _CODE.fullmatch(stem)
    if not code:
        return stem
    names = Locale("en").languages
    return names.get(code[1]) or names.get(get_global("language_aliases").get(code[1]), stem)
