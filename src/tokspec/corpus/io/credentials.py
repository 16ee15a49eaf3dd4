"""Messages about a URL, without the secrets that it may hold."""

import re
from urllib.parse import unquote

# A password may hold a slash, as those of S3 often do. Digits alone after the colon are a port.
_USER = r"[^\s/]*@|[^\s/:@\[]*:(?!\d+/|:)[^\s@]*@"
# fsspec chains URLs with ::, as in zip://a.txt::https://host/a.zip
_PATH = r"(?:(?!::\w+://)[^\s?'\"])*"
_URL = re.compile(rf"(\w://)({_USER})?({_PATH})(\?[^\s'\"]*)?")


def without_credentials(text: str) -> str:
    """Drop the user, password and query of every URL in a text."""
    return _URL.sub(r"\1\3", text)


def reason(error: BaseException, url: str = "") -> str:
    """What went wrong. A library may quote any part of `url`, so its secrets are struck out."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    text = without_credentials(text)
    for _, user, _, query in _URL.findall(url):
        secrets = re.split("[:/@]", user) + re.findall("=([^&]{8,})", query)
        for secret in sorted({*secrets, *map(unquote, secrets)} - {""}, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return text.rstrip(".")
