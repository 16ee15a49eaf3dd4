"""A folder's files agree with each other, and with the model beside them."""

from collections.abc import Iterator
from pathlib import Path

from tokspec.checks.findings import REWRITE, Finding, error, first_few, warning
from tokspec.errors import InputError
from tokspec.formats.portable import content_of, special_tokens
from tokspec.formats.tokenizer_files import TokenizerFiles, read_object
from tokspec.formats.vocab_files import read_lines
from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.tokens import ROLES


def check_files(saved: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    yield from _check_roles(saved)
    yield from _check_leftovers(saved, bundle)
    inline, in_file = saved.config.get("chat_template"), saved.templates.get("default")
    if isinstance(inline, str) and in_file is not None and inline.strip() != in_file.strip():
        what = "chat_template.jinja and tokenizer_config.json hold different chat templates."
        yield warning("files", what, "transformers uses chat_template.jinja. Delete the other.")


def _check_roles(saved: TokenizerFiles) -> Iterator[Finding]:
    config, older = saved.config, saved.special_tokens_map
    for role in (role for role in ROLES if config.get(role) and older.get(role)):
        stated, mapped = content_of(config[role]), content_of(older[role])
        if stated != mapped:
            used = stated if "added_tokens_decoder" in config else mapped
            what = (
                f"{role} is {stated} in tokenizer_config.json but {mapped} in "
                f"special_tokens_map.json, and loading gives {used}."
            )
            stale = "Saving in place with transformers 5 leaves the old map behind. Delete it."
            yield error("files", what, stale if "backend" in config else "Make the two agree.")


def _check_leftovers(saved: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    """The files that slow tokenizers and converters read in place of tokenizer.json."""
    if not (saved.is_whole and saved.has_folder):
        return
    for path in map(Path(saved.file).with_name, ("vocab.txt", "vocab.json", "added_tokens.json")):
        fix = f"Delete {path.name} if it is left from another tokenizer."
        try:
            is_list = path.suffix == ".txt" and path.exists()
            ids = read_lines(path) if is_list else read_object(path)
        except InputError as failure:
            yield warning("files", str(failure).splitlines()[0], fix)
            continue
        real = bundle.model.ids | bundle.added_ids
        wrong = (text for text, number in ids.items() if text.strip() and real.get(text) != number)
        if (text := next(wrong, None)) is not None:
            what = f"{text!r} has id {ids[text]} in {path.name}, but {real.get(text, 'none')} in "
            yield error("files", what + "tokenizer.json.", fix)


def check_listed_tokens(saved: TokenizerFiles, stated: Bundle) -> Iterator[Finding]:
    """Every token that the settings name is an added token of tokenizer.json."""
    roles, additional, named = special_tokens(saved)
    listed = dict.fromkeys([*roles.values(), *named.values(), *additional])
    absent = [text for text in listed if text not in stated.added_ids]
    if unknown := [text for text in absent if text not in stated.model.ids]:
        what = (
            f"the config names {first_few(unknown)}, which tokenizer.json lacks. transformers "
            "makes up a new id, and other readers cut the text up."
        )
        yield error("special-tokens", what, f"Mend the name if it is misspelt. {REWRITE}")
    if unmatched := [text for text in absent if text in stated.model.ids]:
        what = (
            f"the config names {first_few(unmatched)}, which the added_tokens of tokenizer.json "
            "lack, so only transformers finds them in a text."
        )
        yield warning("special-tokens", what, REWRITE)


def check_model(saved: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    nested = saved.model_config.get("text_config")
    model = saved.model_config | (nested if isinstance(nested, dict) else {})
    rows = model.get("vocab_size")
    if isinstance(rows, int) and rows < bundle.size:
        what = (
            f"the tokenizer has {bundle.size:,} ids, but vocab_size in config.json is {rows:,}: "
            f"{bundle.backend.id_to_token(rows)!r} (id {rows}) would crash the model."
        )
        fix = "Give the model more rows, with `tokspec resize` or resize_token_embeddings."
        yield error("model-size", what, fix)
    for role in ("bos_token", "eos_token", "pad_token"):
        stated, token = model.get(f"{role}_id"), bundle.roles.get(role)
        numbers = stated if isinstance(stated, list) else [stated]
        if token and stated is not None and (real := bundle.added_ids[token]) not in numbers:
            what = f"{role}_id is {stated} in config.json, but {token} has id {real}."
            yield warning("model-ids", what, f"Set {role}_id to {real} if that token is meant.")
