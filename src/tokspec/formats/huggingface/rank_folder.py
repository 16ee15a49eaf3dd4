"""A tiktoken rank file, with what the config and the code beside it say about it.

Such a model's class is code in its repository. That code is parsed for its pattern, and never run.
"""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from tokspec.formats import tiktoken
from tokspec.formats.huggingface.class_defaults import names_own_code
from tokspec.formats.huggingface.portable import content_of, listed_tokens, named_tokens
from tokspec.formats.reading import damage_in
from tokspec.formats.tiktoken import RankSettings, UnknownRanks
from tokspec.formats.tokenizer_files import TokenizerFiles, split_step
from tokspec.pipeline.bundle import AddedToken
from tokspec.pipeline.hf import Json, steps_in
from tokspec.pipeline.post_processor import framing_template
from tokspec.spec.schema.tokens import ROLES


def read_rank_folder(
    path: Path, files: TokenizerFiles, settings: RankSettings | None
) -> TokenizerFiles:
    """Read the ranks. `files` has the settings beside them, and no vocabulary yet."""
    ranks, config = tiktoken.parse_ranks(path), files.special_tokens_map | files.config
    steps, given_ids = tiktoken.known_ranks(ranks) or ([], {})
    in_code = _pattern_in_code(path.parent, config)
    steps = [split_step(in_code)] if in_code else steps
    if settings:
        steps, given_ids = steps_in(settings.pre_tokenizer), {**given_ids, **settings.special_ids}

    with damage_in(path.with_name("tokenizer_config.json")):
        listed = _listed_with_ids(files)
        roles = {role: content_of(config[role]) for role in ROLES if config.get(role)}
        named = [*listed_tokens(config), *roles.values(), *named_tokens(config).values()]
    # A config that lists ids lists all its special tokens, so given ones only fill its gaps.
    ids = {text: number for text, number in given_ids.items() if not listed or text in named}
    ids |= {token.content: token.id for token in listed}
    ids |= {text: ranks[text.encode()] for text in named if text.encode() in ranks}
    unplaced = [text for text in dict.fromkeys(named) if text not in ids]
    has_ids_in_code = names_own_code(config) and bool(unplaced or not (ids or settings))
    if has_ids_in_code or not steps:
        raise _incomplete(path, in_code, unplaced if has_ids_in_code or not ids else None)
    # transformers gives them the next ids, in this order.
    ids |= zip(unplaced, count(1 + max([*ranks.values(), *ids.values()])))

    tokenizer = tiktoken.from_ranks(str(path), ranks, steps, ids).tokenizer_json
    added = {text: AddedToken(number, text) for text, number in ids.items()}
    added |= {token.content: token for token in listed}
    tokenizer["added_tokens"] = [token._asdict() for token in sorted(added.values())]
    before = roles.get("bos_token") if config.get("add_bos_token") else None
    after = roles.get("eos_token") if config.get("add_eos_token") else None
    tokenizer["post_processor"] = framing_template(before, after, ids)
    # transformers cannot read the folder by itself, so only a class of its own is worth knowing.
    source = files.source if names_own_code(config) else None
    return replace(files, tokenizer_json=tokenizer, source=source)


def _listed_with_ids(files: TokenizerFiles) -> list[AddedToken]:
    if decoder := files.config.get("added_tokens_decoder"):
        return [AddedToken.of(entry | {"id": int(number)}) for number, entry in decoder.items()]
    return [AddedToken(number, text) for text, number in files.added_ids.items()]


def _incomplete(path: Path, pattern: str | None, unplaced: list[str] | None) -> UnknownRanks:
    """Ask for what is missing. `unplaced` is None if the special tokens are known."""
    lacking = [] if pattern else ["the pattern"]
    lacking += [] if unplaced is None else ["the ids of the special tokens"]
    return UnknownRanks(
        f"{path}: is a rank file, and no file beside it states {' or '.join(lacking)}.",
        tiktoken.spec_to_complete(path.parent, pattern, unplaced),
    )


def code_files(config: Json) -> list[str]:
    """Name the files that hold the tokenizer's own class."""
    classes = config.get("auto_map") or {}
    names = classes if isinstance(classes, list) else classes.get("AutoTokenizer") or []
    modules = (name.partition(".")[0] for name in names if isinstance(name, str))
    return [f"{module}.py" for module in dict.fromkeys(modules) if module.isidentifier()]


def _pattern_in_code(folder: Path, config: Json) -> str | None:
    """Find the pattern that the class hands to tiktoken, if its code leaves no doubt."""
    paths = (folder / name for name in code_files(config))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of invalid escapes in someone else's code.
            trees = [ast.parse(path.read_bytes()) for path in paths if path.is_file()]
    except (SyntaxError, ValueError):
        return None
    patterns = {pattern for tree in trees for pattern in _values_of_pat_str(tree)}
    return patterns.pop() if len(patterns) == 1 else None


def _values_of_pat_str(tree: ast.AST) -> Iterator[str | None]:
    """Yield each value that gets tiktoken's name for a pattern, or None for a computed one."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if node.value:
                if _is_pat_str(target) and not _passes_it_on(node.value):
                    yield _literal(node.value)
            case ast.keyword(arg="pat_str", value=value) if not _passes_it_on(value):
                yield _literal(value)
            case ast.AugAssign(target=target) if _is_pat_str(target):
                yield None


def _is_pat_str(node: ast.expr) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lower() == "pat_str"
    return False


def _passes_it_on(value: ast.expr) -> bool:
    """Tell whether a value is only `pat_str` again, or that compiled."""
    match value:
        case ast.Call(func=ast.Attribute(attr="compile"), args=[inner], keywords=[]):
            return _passes_it_on(inner)
    return _is_pat_str(value)


def _literal(value: ast.expr) -> str | None:
    """Read a string, or `"|".join([...])` of strings."""
    match value:
        case ast.Constant(value=str(text)):
            return text
        case ast.Call(
            func=ast.Attribute(value=ast.Constant(value=str(separator)), attr="join"),
            args=[ast.List(elts=items) | ast.Tuple(elts=items)],
        ):
            parts = [part for part in map(_literal, items) if part is not None]
            return separator.join(parts) if len(parts) == len(items) else None
    return None
