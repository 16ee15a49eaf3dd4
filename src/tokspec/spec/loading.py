"""Load a path, a preset's name or a dict as a Spec, and report every mistake in one pass."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tokspec.errors import Error, SpecError, suggest
from tokspec.spec import inheritance, language_rules, tree
from tokspec.spec.library import without_objects
from tokspec.spec.schema.components import STAGES, flatten_steps
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.sources import Source, share_conflicts, shield_texts
from tokspec.spec.tree import Origin, Problem, Table
from tokspec.spec.validation import find_conflicts
from tokspec.spec.writing import to_data
from tokspec.wording import ARGUMENTS

SpecLike = str | os.PathLike[str] | Mapping[str, Any] | Spec
Settings = Iterable[str] | Mapping[str, Any]


def validated_spec(
    spec: SpecLike,
    settings: Settings = (),
    *,
    corpus: Any = None,
    also_check: Callable[[Spec], Iterable[Problem]] | None = None,
) -> Spec:
    """Read a spec, with all that it extends.

    `settings` are `KEY=VALUE` strings or a mapping of dotted keys, and `corpus` replaces the
    spec's sources. Problems that `also_check` finds are reported together with the spec's own.
    """
    problems: list[Problem] = []
    settings = [settings] if isinstance(settings, str) else settings
    if isinstance(spec, Spec) and not settings and corpus is None:
        loaded, unreadable = spec, set[str]()
    else:
        table, changes = _read(spec, problems), []
        for key, value, origin in inheritance.parse_settings(settings, problems):
            setting = inheritance.Setting(key, without_objects(value, key, origin), origin)
            if setting.key == "extends":
                table.put(*setting)
            else:
                changes.append(setting)
        table = inheritance.inherit(table, problems)
        if corpus is not None:
            origin = Origin("--corpus")
            table.put("corpus", tree.from_python(shield_texts(corpus), origin), origin)
        table = inheritance.apply_settings(table, changes)
        loaded, unreadable = _validate(table, problems)
    problems += find_conflicts(loaded, unreadable)
    problems += share_conflicts(loaded.corpus)
    if also_check and unreadable.isdisjoint(("corpus", "base", "adapt", "segmenter")):
        problems += also_check(loaded)
    tree.refuse_any(problems)
    return loaded if loaded.base else language_rules.apply_language_rules(loaded)


def load_sources(written: Iterable[Any], option: str) -> tuple[Source, ...]:
    """Load the sources that an option such as `--text` names. Each is a path or a mapping."""
    problems: list[Problem] = []
    shielded = shield_texts(list(written), ARGUMENTS.get(option, option))
    table = tree.from_python({"corpus": shielded}, Origin(option))
    sources = _validate(table, problems)[0].corpus
    tree.refuse_any(problems)
    return sources


def as_written(spec: Spec) -> dict[str, Any]:
    """Convert a spec to plain data that sets only what the spec sets."""
    data = to_data(spec, set_only=True)
    if "model" in data and spec.base and not spec.model.is_set("type"):
        del data["model"]["type"]
    return data


def _read(spec: SpecLike, problems: list[Problem]) -> Table:
    if isinstance(spec, Spec):
        spec = as_written(spec)
    if isinstance(spec, Mapping):
        if "corpus" in spec:
            spec = {**spec, "corpus": shield_texts(spec["corpus"])}
        return without_objects(tree.from_python(spec, Origin()), "", Origin())
    if not isinstance(spec, str | os.PathLike):
        raise SpecError(
            f"the spec should be a path, a preset's name or a dict, not {type(spec).__name__}.",
            'To start from a tokenizer, write {"base": tokenizer}.',
        )
    return inheritance.read_spec(os.fspath(spec), None, problems)


def _validate(table: Table, problems: list[Problem]) -> tuple[Spec, set[str]]:
    """Return the Spec without the keys that hold mistakes, and the names of those keys."""
    try:
        return Spec.model_validate(table, context=problems), set()
    except ValidationError as error:
        details = error.errors()
    problems += [_explain(detail, table) for detail in details if not _is_an_echo(detail, details)]
    unreadable = {str(detail["loc"][0]) for detail in details}
    if "base" in unreadable:
        unreadable.add("model")  # It may lack its type.
    for key in unreadable:
        table.pop(key, None)
    return Spec.model_validate(table, context=[]), unreadable


def _is_an_echo(detail: ErrorDetails, details: list[ErrorDetails]) -> bool:
    """Tell whether a list is too short only because its items were refused."""
    depth = len(detail["loc"])
    return detail["type"] == "too_short" and any(
        other is not detail and other["loc"][:depth] == detail["loc"] for other in details
    )


def _explain(detail: ErrorDetails, table: Table) -> Problem:
    name, origin = _find(detail["loc"], table, is_missing=detail["type"] == "missing")
    context, value = detail.get("ctx", {}), detail["input"]
    match detail["type"]:
        case "value_error":
            error = context["error"]
            cause, fix = (error.cause, error.fix) if isinstance(error, Error) else (str(error), "")
        case "missing":
            cause, fix = "is missing.", "Add it."
        case "union_tag_not_found":
            cause, fix = "has no type.", "Add one, as in {type: NAME, ...}."
        case "union_tag_invalid":
            known = re.findall(r"'(\w+)'", context["expected_tags"])
            cause, fix = f"has the unknown type {context['tag']}.", suggest(context["tag"], known)
            origin = getattr(value, "key_origins", {}).get("type", origin)
        case "literal_error":
            known = re.findall(r"'([^']+)'", context["expected"])
            cause, fix = f"cannot be {value}.", suggest(str(value), known)
        case "model_type" | "model_attributes_type" | "dict_type":
            cause, fix = "should be a mapping of keys.", _MAPPING_EXAMPLES.get(name, "")
        case "tuple_type":
            cause, fix = "should be a list.", "Put its items in brackets."
        case "bool_parsing" | "bool_type":
            cause, fix = f"should be true or false, not {value}.", ""
        case "string_too_short" | "too_short":
            cause, fix = "is empty.", "Give it a value, in quotes if it has special characters."
        case _:
            cause, fix = detail["msg"].partition(" ")[2] + f", not {str(value)[:60]}.", ""
    return Problem(origin, f"{name} {cause}", fix)


_MAPPING_EXAMPLES = {
    "special_tokens": 'Name each role, as in pad_token: "[PAD]", '
    "and list the rest under additional_special_tokens.",
    "special_tokens.rename": 'Write each as old: new, as in "[unused0]": "[E1]".',
    "model.keep_apart": "It should map a kind of character to those that may not follow it, as in "
    "{digit: [digit, letter], letter: punctuation}.",
    "adapt": "Write one of extend_by, prune_to or retrain, as in `adapt: {extend_by: 8000}`.",
}


def _find(location: tuple[int | str, ...], table: Table, is_missing: bool) -> tuple[str, Origin]:
    """Follow a pydantic location, which also holds union tags, through the tree as written."""
    node: Any = table
    name, origin = "", table.origin
    for index, step in enumerate(location):
        if isinstance(step, int):
            items = flatten_steps(node) if name[1:] in STAGES else node
            if isinstance(items, list) and step < len(items):
                name += f".{step}" if isinstance(node, list) else ""
                node = items[step]
                origin = getattr(node, "origin", origin)
        elif isinstance(node, Table) and step in node:
            name, origin, node = f"{name}.{step}", node.key_origins[step], node[step]
        elif is_missing and index == len(location) - 1:
            name += f".{step}"
    return name[1:], origin
