"""Render a page as one file: a template, with its styles, its script and its data inside it."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

_HERE = Path(__file__).parent
# Each page's parts in static/. A part may use whatever those before it define.
_SCRIPTS = {
    "compare": "page pieces direction passages figures compare",
    "decoding": "page pieces direction passages decoding",
    "explain": "page pieces direction passages stepper stages explain",
    "inspect": "page pieces inspect-charts inspect-table inspect",
    "lab": "page pieces direction passages stepper stages vocabulary training lab",
}
_STYLES = {
    "compare": "base compare",
    "decoding": "base stages",
    "explain": "base stages",
    "inspect": "base inspect",
    "lab": "base stages lab",
}


def render_page(name: str, data: dict[str, Any]) -> str:
    script, style = _joined(_SCRIPTS[name], "js"), _joined(_STYLES[name], "css")
    # Were a text ever taken for markup, the browser would still run and fetch nothing.
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
    policy += "img-src data:; connect-src 'self'" if name == "lab" else "img-src data:"
    template = _templates().get_template(f"{name}.html")
    return template.render(data=data, script=script, style=style, policy=policy)


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(_HERE / "templates")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies |= {"json.dumps_function": compact_json, "json.dumps_kwargs": {}}
    return environment


def _joined(names: str, extension: str) -> str:
    paths = (_HERE / "static" / f"{name}.{extension}" for name in names.split())
    return "\n".join(path.read_text("utf-8") for path in paths)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
