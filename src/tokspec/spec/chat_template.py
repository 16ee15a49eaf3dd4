"""Chat templates, rendered as transformers renders them but without importing it."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for masking, and changes no output."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: jinja2.parser.Parser) -> list[jinja2.nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _compile(template: str) -> jinja2.Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
    )
    environment.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
    environment.globals.update(raise_exception=_refuse, strftime_now=datetime.now().strftime)
    return environment.from_string(template)


def syntax_error(template: str) -> str | None:
    if "{{" not in template and "{%" not in template:
        return "it has no {{ }}, so it shows no message.\nTo read a file, write {file: PATH}."
    try:
        _compile(template)
    except jinja2.TemplateSyntaxError as error:
        return f"{error.message} (line {error.lineno} of the template)."
    except (RecursionError, SyntaxError):
        return "it is nested too deeply."
    return None


def render(template: str, messages: Sequence[Mapping[str, Any]], roles: Mapping[str, str]) -> str:
    """The conversation as text. A template is a program, so this may raise anything."""
    return _compile(template).render(
        messages=messages, tools=None, documents=None, add_generation_prompt=False, **roles
    )
