"""Merge a spec with those that it `extends`, and then apply `--set`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from tokspec.atomic import finish_interrupted
from tokspec.errors import BadValue, SpecError, suggest
from tokspec.folders import STORED_SPEC
from tokspec.spec import tree
from tokspec.spec.migration import migrate
from tokspec.spec.schema.components import STAGES, as_mapping
from tokspec.spec.schema.fields import as_list, locate
from tokspec.spec.schema.tokens import ROLES, is_ambiguous
from tokspec.spec.tree import Items, Origin, Problem, Table, Text

MAX_EXTENDS = 16
PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}

# The keys that lead to a value. A user's own keys, as under `rename`, never have a special meaning.
Place = tuple[str, ...]

_TYPED = [(key,) for key in (*STAGES, "model", "segmenter")]
_ACCUMULATING = ("special_tokens", "additional_special_tokens")
_ROLES = [("special_tokens", role) for role in ROLES]
_TOKENS = [*_ROLES, _ACCUMULATING, ("added_tokens",)]
_MODEL_SIZE = ("vocab_size", "pad_to_multiple_of")
_DISPLACES = {
    "merges": ("vocab_size",),
    "vocab_size": ("merges",),
    "vocab": ("vocab_size", "merges"),
    "pattern": ("regex", "named"),
    "regex": ("pattern", "named"),
    "named": ("pattern", "regex"),
}


class Setting(NamedTuple):
    key: str  # With dots between the keys that lead to the value.
    value: Any
    origin: Origin


def read_spec(name: str, named_at: Origin | None, problems: list[Problem]) -> Table:
    """Read the tree of a spec file or a preset. A file wins over a preset of its name."""
    place = f"{named_at}: " if named_at else ""
    if "://" in name:  # It is not shown, as it may hold a password.
        raise SpecError(f"{place}a spec is not read from a URL.", "Download it, and name the file.")
    try:
        path = Path(locate(tree.from_python(name, named_at or Origin())))
    except BadValue as error:
        key = "extends" if named_at else "the spec"
        raise SpecError(f"{place}{key} {error.cause}", error.fix) from error
    if name not in PRESETS:
        finish_interrupted(path)
        path = path / STORED_SPEC if path.is_dir() else path
    if name in PRESETS and (not path.is_file() or (named_at and named_at.is_preset)):
        path = PRESETS[name]
        origin = Origin(f"preset {name}", 1, path.parent, is_preset=True)
    elif path.exists():
        origin = Origin(str(path), 1, path.parent)
    else:
        nearby = [str(Path(name).parent / file.name) for file in path.parent.glob("*.y*ml")]
        fix = suggest(name, [*PRESETS, *sorted(nearby)])
        if named_at and (meant := get_close_matches(name, PRESETS, n=1)):
            # Continue with the likely preset, to report the spec's other mistakes too.
            problems.append(Problem(named_at, f"{name} is neither a spec file nor a preset.", fix))
            return read_spec(meant[0], named_at, problems)
        raise SpecError(f"{place}{name} is neither a spec file nor a preset.", f"{fix}")
    table = tree.read_file(path, origin, problems)
    if not isinstance(table, Table):
        raise SpecError(f"{origin}: a spec is a mapping of keys. `tokspec init` writes one.")
    return table


def inherit(table: Table, problems: list[Problem], chain: tuple[str, ...] = ()) -> Table:
    """Merge a spec with all that it extends."""
    migrate(table)
    parent = Table(table.origin)
    if (name := table.pop("extends", None)) is not None:
        origin = table.key_origins["extends"]
        if not isinstance(name, str):
            raise SpecError(f"{origin}: extends takes one preset's name or one spec's path.")
        chain = (*chain, table.origin.name)
        parent = read_spec(name, origin, problems)
        if parent.origin.name in chain or len(chain) > MAX_EXTENDS:
            raise SpecError(
                f"{origin}: extends goes in a circle, or more than {MAX_EXTENDS} deep: "
                + " -> ".join((*chain, parent.origin.name))
            )
        parent = inherit(parent, problems, chain)
        problems += _removals_by_accident(parent, table)
    return overlay(parent, table)


def _removals_by_accident(below: Table, above: Table) -> Iterator[Problem]:
    """Report a key whose lines are all commented out, which YAML reads as null."""
    for key, value in list(above.items()):
        if key in above.blank_keys and below.get(key) is not None:
            del above[key]
            cause = f"{key} has no value, which would remove the one that this spec inherits."
            yield Problem(above.key_origins[key], cause, f"Delete the line, or write {key}: null")
        elif isinstance(value, Table) and isinstance(below.get(key), Table):
            yield from _removals_by_accident(below[key], value)


def overlay(below: Table, above: Table, place: Place = ()) -> Table:
    """Merge mappings. Lists replace, null removes, and additional special tokens accumulate."""
    merged, displaced = Table(above.origin), set[str]()
    if place == ("model",) or (place and place[0] in STAGES):
        displaced = {
            old for key in above if above[key] is not None for old in _DISPLACES.get(key, ())
        }
    elif not place and "chat_template" in above and not _only_adds_names(above["chat_template"]):
        displaced = {"response_template"}
    for key, value in below.items():
        if key not in displaced:
            merged.put(key, value, below.key_origins[key])
    for key, value in above.items():
        is_role = place == ("special_tokens",) and key in ROLES  # The base may have it too.
        if value is None and merged.get(key) is not None and not is_role:
            del merged[key]
        else:  # A null that removes nothing stays, so that a misspelt one is reported.
            merged.put(key, _combine(merged.get(key), value, (*place, key)), above.key_origins[key])
    return merged


def _combine(old: Any, new: Any, place: Place) -> Any:
    if place in _TYPED:
        old, new = as_mapping(old), as_mapping(new)
    if place == _ACCUMULATING:
        old, new = (Items([x]) if isinstance(x, Table) and "file" in x else x for x in (old, new))
    if place == _ACCUMULATING and isinstance(old, Items) and isinstance(new, Items):
        return _accumulate(old, new)
    if place == ("chat_template",):
        old = _as_named_templates(old, new)
    if not isinstance(new, Table):
        return new
    old = _as_token(old, place)
    is_another_token = place in _TOKENS and ("content" in new or "file" in new)
    if not isinstance(old, Table) or place == ("corpus",) or is_another_token:
        return overlay(Table(new.origin), new, place)
    if place not in _TYPED or new.get("type", old.get("type")) == old.get("type"):
        return overlay(old, new, place)
    kept = Table(new.origin)
    for size in _MODEL_SIZE:
        if place == ("model",) and size in old:
            kept.put(size, old[size], old.key_origins[size])
    return overlay(kept, new, place)


def _as_token(value: Any, place: Place) -> Any:
    """Expand a role's `<pad>` to `{content: <pad>}`, so that keys can be added to it."""
    is_role = place in _ROLES and isinstance(value, Text)
    return tree.from_python({"content": str(value)}, value.origin) if is_role else value


def _as_named_templates(old: Any, new: Any) -> Any:
    """Treat an inherited single template as the default one, if named templates follow it."""
    if not isinstance(new, Table) or "file" in new:
        return None
    if old is None or (isinstance(old, Table) and "file" not in old):
        return old
    named = Table(old.origin)
    named.put("default", old, old.origin)
    return named


def _only_adds_names(templates: Any) -> bool:
    """Tell whether named templates leave in place those that transformers chooses by itself."""
    return isinstance(templates, Table) and not templates.keys() & {"file", "default", "tool_use"}


def _accumulate(old: Items, new: Items) -> Items:
    if is_ambiguous(new):
        return new  # Its field refuses it, and says how to write it.
    joined = Items([*old, *(token for token in new if token not in old)])
    joined.origin = new.origin
    return joined


def parse_settings(
    settings: Iterable[str] | Mapping[str, Any], problems: list[Problem]
) -> Iterator[Setting]:
    """Read settings such as `model.vocab_size=8000` or `pre_tokenizer.0.named=o200k`."""
    for setting in settings:
        key, equals, source = setting.partition("=")
        origin = Origin(f"--set {key}")
        if isinstance(settings, Mapping):
            value = tree.from_python(settings[setting], origin)
        elif equals and key:
            value = _parse_setting(source, origin, problems)
        else:
            raise SpecError(f"--set {setting}: write KEY=VALUE, as in model.vocab_size=8000.")
        yield Setting(key.strip(), value, origin)


def apply_settings(table: Table, settings: Iterable[Setting]) -> Table:
    for key, value, origin in settings:
        table = _set(table, key.split("."), value, origin)
    return table


def _parse_setting(source: str, origin: Origin, problems: list[Problem]) -> Any:
    with suppress(UnicodeError):  # An ASCII locale leaves the bytes of an argument undecoded.
        source = source.encode(errors="surrogateescape").decode()
    if source.startswith(("[", "{", "'", '"')):
        try:
            return tree.parse_yaml(source, origin, problems)
        except SpecError:
            if not source.startswith("["):  # Else it is a template, such as [CLS] $A [SEP].
                raise
    return None if source == "null" else tree.from_python(source, origin)


def _set(node: Any, path: list[str], value: Any, origin: Origin, place: Place = ()) -> Any:
    """Set `path` below the node, which is at `place`."""
    key, *rest = path
    inner = (*place, key)
    if isinstance(node, Items):
        if key not in map(str, range(len(node))):
            raise SpecError(
                f"{origin}: this is a list of {len(node)}; in place of {key}, "
                "give an item's number, counting from 0."
            )
        index = int(key)
        item = _set(as_mapping(node[index]), rest, value, origin, inner) if rest else value
        node[index : index + 1] = [] if item is None else [item]
        return node
    table = node if isinstance(node, Table) else Table(origin)
    if rest == ["type"] and inner in _TYPED and value and not isinstance(table.get(key), Items):
        value, rest = tree.from_python({"type": value}, origin), []  # It may replace the old one.
    if not rest:
        layer = Table(table.origin)
        layer.put(key, value, origin)
        return overlay(table, layer, place)
    child = _as_token(table.get(key), inner)
    if inner == ("chat_template",):
        child = _as_named_templates(child, tree.from_python({rest[0]: None}, origin))
    if inner == ("corpus",) and child is not None:
        child = _set_on_sources(child, rest, value, origin)
    else:
        child = _set(child, rest, value, origin, inner)
    table.put(key, child, table.key_origins.get(key, origin))
    return table


def _set_on_sources(corpus: Any, path: list[str], value: Any, origin: Origin) -> Items:
    """Set a key on sources: `corpus.errors` on all, and `corpus.1.errors` on the second."""
    sources = Items(
        tree.from_python({"path": str(source)}, source.origin)
        if isinstance(source, Text)
        else source
        for source in as_list(corpus)
    )
    if path[0].isdigit():
        return _set(sources, path, value, origin, ("corpus",))
    return Items(_set(source, path, value, origin, ("corpus", "0")) for source in sources)
