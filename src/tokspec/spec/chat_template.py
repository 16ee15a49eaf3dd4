"""Chat templates, read and rendered as transformers does it, but without importing it.

checks/rendering.py also runs this file as a script, so it imports nothing of tokspec.
"""

import json
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Any, NoReturn, cast

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_SECONDS = 3
_MAX_MEMORY = 1 << 30
_MAX_GROWTH = 1_000_000  # The characters that a template may add to a conversation.
# Their first argument is a text to look for or to complain with, which is not written.
_READING_CALLS = {"raise_exception", "split", "rsplit", "partition", "rpartition", "replace"}
_READING_CALLS |= {"startswith", "endswith", "find", "count", "strip", "lstrip", "rstrip"}


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for masking, and changes no output."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: jinja2.parser.Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_body"), [], [], body).set_lineno(line)

    def _body(self, caller: Callable[[], str]) -> str:
        return caller()


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


_ENVIRONMENT = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols], optimized=False
)
_ENVIRONMENT.filters["tojson"] = _to_json
_ENVIRONMENT.globals.update(raise_exception=_refuse, strftime_now=datetime.now().strftime)

# Parsing runs nothing of a template. Compiling does: it works out constant expressions.
_parse = lru_cache(8)(_ENVIRONMENT.parse)
_compile = lru_cache(8)(lambda template: _ENVIRONMENT.from_string(_parse(template)))


def syntax_error(template: str) -> str | None:
    try:
        _parse(template)
    except jinja2.TemplateSyntaxError as error:
        return f"{error.message} (line {error.lineno} of the template)."
    except (RecursionError, ValueError):
        return "it is nested too deeply, or a number in it is too long."
    return None


def forbidden_attribute(template: str) -> str | None:
    """Find a name such as `_n` that any branch stores in a namespace. transformers 5 raises."""
    tree = _parse(template)
    names = [target.attr for target in tree.find_all(nodes.NSRef)]
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name == "namespace":
            names += (keyword.key for keyword in call.kwargs)
            mappings = (each for each in call.args if isinstance(each, nodes.Dict))
            pairs = (pair for mapping in mappings for pair in mapping.items)
            names += (str(pair.key.value) for pair in pairs if isinstance(pair.key, nodes.Const))
    return next((name for name in names if name.startswith("_")), None)


def program_of(template: str) -> str:
    """Write a template's syntax tree, which has no comments, quotes or space within tags."""
    if syntax_error(template):
        return template
    tree = _ENVIRONMENT.parse(template)
    for output in list(tree.find_all(nodes.Output)):
        output.nodes = list(_with_joined_data(output.nodes))
    return repr(tree)


def _with_joined_data(parts: list[nodes.Expr]) -> Iterator[nodes.Expr]:
    """Join the literal texts that only a comment kept apart."""
    for is_data, run in groupby(parts, lambda part: isinstance(part, nodes.TemplateData)):
        if is_data:
            yield nodes.TemplateData("".join(cast(nodes.TemplateData, part).data for part in run))
        else:
            yield from run


def written_texts(template: str) -> Iterator[str]:
    """Yield the literal texts that any branch of a valid template may write."""
    pending: list[nodes.Node] = [_parse(template)]
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.TemplateData):
            yield node.data
        elif isinstance(node, nodes.Const) and isinstance(node.value, str):
            yield node.value
        elif not isinstance(node, nodes.Compare | nodes.Test):
            unwritten = _unwritten_argument(node)
            children = [child for child in node.iter_child_nodes() if child is not unwritten]
            pending += reversed(children)


def _unwritten_argument(node: nodes.Node) -> nodes.Node | None:
    if not isinstance(node, nodes.Call | nodes.Filter) or not node.args:
        return None
    callee = node.node if isinstance(node, nodes.Call) else node
    name = getattr(callee, "attr", None) or getattr(callee, "name", None)
    return node.args[0] if name in _READING_CALLS else None


def try_rendering(template: str, variables: dict[str, Any]) -> dict[str, Any]:
    """Return the `text`, or else the `failure` and whether the template raised it on purpose."""
    defaults = {"tools": None, "documents": None, "add_generation_prompt": False}
    try:
        text = _compile(template).render(defaults | variables)
        if len(text.encode()) > _MAX_GROWTH + 10 * len(json.dumps(variables)):
            return {"failure": f"it writes {len(text):,} characters"}
    except MemoryError:
        return {"failure": "it runs out of memory"}
    except Exception as error:
        return {"failure": str(error)[:300], "is_refusal": type(error) is jinja2.TemplateError}
    return {"text": text}


def _serve() -> None:
    """Render the templates and variables on standard input, within limits of time and memory."""
    if sys.platform == "linux":
        import resource

        for kind, most in ((resource.RLIMIT_CPU, MAX_SECONDS), (resource.RLIMIT_AS, _MAX_MEMORY)):
            hard = resource.getrlimit(kind)[1]
            limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(kind, (limit, limit))
    for template, variables in json.load(sys.stdin):
        print(json.dumps(try_rendering(template, variables)), flush=True)


if __name__ == "__main__":
    _serve()
