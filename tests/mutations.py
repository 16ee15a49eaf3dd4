"""Edit one value of one file of a tokenizer's folder, and compare a verdict with AutoTokenizer."""

import json
import random
import re
import shutil
from typing import NamedTuple

import tokspec
from tokspec.formats.huggingface.auto_tokenizer import quiet_transformers

# Model-written.
TEXTS = (
    "The river ran past the mill, and it's still there . Do n't !",
    " two  spaces,\ta tab\nand 2024-01-31, 1234567 or 3.14 ",
    "Müller için É ﬁn 我们 किताब 🐈 \x07",
    "x" * 120,
    "",
)
_FUNCTION = {"name": "weather", "description": "Tell it.", "parameters": {"properties": {}}}
_CALL = {"id": "call00001", "type": "function", "function": {"name": "weather", "arguments": {}}}
_USER = {"role": "user", "content": " Hi\n"}
_REPLY = {"role": "assistant", "content": " Hello ", "reasoning_content": "A greeting."}
_CHATS = (
    {"conversation": [_USER], "add_generation_prompt": True},
    {"conversation": [_USER], "add_generation_prompt": True, "enable_thinking": False},
    {"conversation": [{"role": "system", "content": "Be brief"}, _USER, _REPLY, _USER, _REPLY]},
    {
        "conversation": [
            _USER,
            {"role": "assistant", "content": "", "tool_calls": [_CALL]},
            {"role": "tool", "tool_call_id": "call00001", "name": "weather", "content": "Rain"},
            _REPLY,
        ],
        "tools": [{"type": "function", "function": _FUNCTION}],
    },
)
_CLASSES = ("PreTrainedTokenizerFast", "GPT2Tokenizer", "LlamaTokenizer", "Qwen2Tokenizer")
_CLASSES += ("BertTokenizer", "RobertaTokenizerFast", "T5Tokenizer", "GemmaTokenizer")
_FLAGS = ("add_prefix_space", "split_special_tokens", "add_bos_token", "add_eos_token", "legacy")
_FLAGS += ("do_lower_case", "strip_accents", "clean_up_tokenization_spaces", "trim_offsets")
_FLAGS += ("from_slow",)
_SPLIT = {"type": "Split", "behavior": "Isolated", "invert": False}
# Values that a file may not have yet.
_ADDITIONS = {
    "tokenizer_config.json": [
        *((flag, value) for flag in _FLAGS for value in (True, False)),
        *(("tokenizer_class", name) for name in _CLASSES),
        *((role, "the") for role in ("bos_token", "mask_token", "image_token")),
        ("extra_special_tokens", ["<new>"]),
        ("tokenizer_file", "absent.json"),
        ("additional_special_tokens", ["<think>", "the"]),
    ],
    "tokenizer.json": [
        ("normalizer", {"type": "Replace", "pattern": {"Regex": "mill,"}, "content": "mall,"}),
        ("pre_tokenizer", _SPLIT | {"pattern": {"Regex": r"\d{4}-\d{2}-\d{2}"}}),
    ],
    "special_tokens_map.json": [("eos_token", "a"), ("split_special_tokens", True)],
    "added_tokens.json": [("the", 7), ("<new>", 1_000_000)],
    "config.json": [("model_type", name) for name in ("qwen2", "llama", "bert", "gpt2", "gemma")],
}
_CHOICES = (
    ("left", "right"),
    ("always", "first", "never"),
    ("Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"),
    ("NFC", "NFKC", "NFD", "Lowercase"),
    ("A", "B"),
)


class Mutation(NamedTuple):
    description: str
    texts: list[str]  # What was edited, which is likeliest to show the edit.


def mutated_copy(folder, copy, seed):
    """Copy a folder, and edit one value in the copy."""
    generator = random.Random(seed)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    names = sorted(path.name for path in copy.iterdir() if path.suffix != ".md")
    weights = [6 if name in ("tokenizer.json", "tokenizer_config.json") else 1 for name in names]
    [name] = generator.choices(names, weights)
    chance = generator.random()
    if chance < 0.2:
        return _add_value(copy, generator)
    path = copy / name
    if chance < 0.22 or path.suffix == ".model":
        path.unlink()
        return Mutation(f"{name} is deleted", [])
    if path.suffix != ".json":
        path.write_text(_edited_text(path.read_text("utf-8"), [], generator), "utf-8")
        return Mutation(f"{name} is edited", [])
    content = json.loads(path.read_bytes())
    keys, what, texts = _edit_within(content, generator)
    path.write_text(json.dumps(content))
    return Mutation(f"{name}: {keys} {what}"[:300], texts)


def _add_value(folder, generator):
    name, key, value = generator.choice(
        [(name, *entry) for name, entries in _ADDITIONS.items() for entry in entries]
    )
    path = folder / name
    content = json.loads(path.read_bytes()) if path.exists() else {}
    if name == "tokenizer.json" and content.get(key):
        steps = "normalizers" if key == "normalizer" else "pretokenizers"
        value = {"type": "Sequence", steps: [value, content[key]]}
    path.write_text(json.dumps(content | {key: value}))
    return Mutation(f"{name}: {key} is set to {value}"[:300], [])


def _edit_within(node, generator):
    """Walk down to a random value and edit it. Return its keys, the edit and the texts near it."""
    keys = []
    while True:
        if not node:
            return keys, "is empty", []
        places = list(node) if isinstance(node, dict) else range(len(node))
        is_small = len(places) < 30
        weights = [4 if is_small and isinstance(node[p], dict | list) else 1 for p in places]
        [key] = generator.choices(places, weights)
        keys.append(key)
        value = node[key]
        if not (isinstance(value, dict | list) and value and generator.random() < 0.85):
            break
        node = value
    other = generator.choice(places)
    nearby = [key, other, value, node[other], *([node] if len(node) < 10 else [])]
    texts = [text for each in nearby for text in _texts_in(each)][:12]
    chance = generator.random()
    if chance < 0.25 or (isinstance(value, dict | list) and chance < 0.7):
        del node[key]
        return keys, "is deleted", texts
    if chance < 0.35 or isinstance(value, dict | list):
        node[key], node[other] = node[other], value
        return keys, f"is swapped with {other!r}", texts
    siblings = [node[place] for place in places if isinstance(node[place], str)]
    node[key] = _edited(value, siblings, generator)
    return keys, f"{str(value)[:40]!r} becomes {str(node[key])[:40]!r}", texts


def _texts_in(value):
    if isinstance(value, dict):
        return _texts_in(value.get("content"))
    if isinstance(value, list) and len(value) == 2:  # A merge, or a piece with its score.
        return ["".join(text for each in value for text in _texts_in(each))]
    return [value] if isinstance(value, str) and len(value) < 60 else []


def _edited(value, siblings, generator):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return generator.choice([value + 1, value // 2, 0, 3])
    if isinstance(value, float):
        return generator.choice([value - 8, value / 4])
    if value is None:
        return generator.choice([True, "a", "##", 0.5])
    return _edited_text(value, siblings, generator)


def _edited_text(text, siblings, generator):
    if choices := next((each for each in _CHOICES if text in each), None):
        return generator.choice([choice for choice in choices if choice != text])
    if len(text) < 60:
        return generator.choice([text + "x", text.upper(), text[1:], "the", *siblings[:20:4]])
    if "{" in text and (fields := list(re.finditer(r"content(?= *[-+~}])|<[^<>\s]+>", text))):
        field = generator.choice(fields)
        new = "content|trim" if field[0] == "content" else field[0][:-1] + "s>"
        if generator.random() < 0.6:
            return text[: field.start()] + new + text[field.end() :]
    start = generator.randrange(len(text))
    inserted, dropped = generator.choice([("x", 0), (" ", 0), ("", 1), ("{# a comment #}", 0)])
    return text[:start] + inserted + text[start + dropped :]


def load(folder):
    """Load a folder in AutoTokenizer, or return None if that fails."""
    from transformers import AutoTokenizer

    with quiet_transformers():
        return _attempt(lambda: AutoTokenizer.from_pretrained(folder, trust_remote_code=False))


def _attempt(call):
    try:
        return call()
    except KeyboardInterrupt:
        raise
    except BaseException:  # A panic in `tokenizers` is no Exception.
        return None


def observed(old, new, texts):
    """Name what two loaded tokenizers do differently. Texts that get a new id are apart."""
    if new is None:
        return {"loading"}
    before, after = old.get_vocab(), new.get_vocab()
    found = set() if before.items() <= after.items() else {"ids"}
    new_ids = set(after.values()) - set(before.values())
    found |= {"growth"} if new_ids else set()
    tokens = [*texts, *old.all_special_tokens[:8]]
    plain = (token.replace("Ġ", " ").replace("▁", " ").replace("##", "a") for token in tokens)
    with quiet_transformers():
        for text in [*TEXTS, *(f"{t}b a {t} b {t.upper()} a{t}" for t in plain), *texts]:
            for kind in _differences_on(old, new, text):
                uses_new_id = new_ids.intersection(_attempt(lambda t=text: new.encode(t)) or ())
                found.add("growth" if uses_new_id and kind == "encoding" else kind)
        for chat in _CHATS:
            was, now = (_rendered(each, chat) for each in (old, new))
            found |= set() if was == now else {"rendering" if was else "growth"}
    return found


def _differences_on(old, new, text):
    ids = old.encode(text)
    calls = (
        ("encoding", lambda each: dict(each(text))),
        ("encoding", lambda each: dict(each(text, text))),
        ("decoding", lambda each: each.decode(ids)),
        ("decoding", lambda each: each.decode(ids, skip_special_tokens=True)),
        ("batching", lambda each: dict(each([text, "a"], padding=True, truncation=True))),
    )
    for kind, call in calls:
        if _attempt(lambda c=call: c(old)) != _attempt(lambda c=call: c(new)):
            yield kind


def _rendered(tokenizer, chat):
    return _attempt(lambda: tokenizer.apply_chat_template(**chat, tokenize=False))


# What each of these rules allows to differ in a tokenizer that is still compatible.
_ALLOWED = {"model.dropout": {"encoding"}, "spare slots": {"ids", "encoding", "decoding"}}


class Trial(NamedTuple):
    edit: str
    verdict: str
    changed: set[str]  # What AutoTokenizer did differently.
    is_right: bool


def diff_trials(folder, scratch, seeds):
    """Run `diff` on a folder and on each edited copy."""
    old, copy = load(folder), scratch / "copy"
    for seed in seeds:
        mutation = mutated_copy(folder, copy, seed)
        try:
            difference = tokspec.diff(folder, copy)
        except tokspec.InputError:
            yield Trial(mutation.description, "unreadable", set(), True)
            continue
        changed = observed(old, load(copy), mutation.texts)
        yield Trial(mutation.description, difference.verdict, changed, _covers(difference, changed))


def _covers(difference, changed):
    if difference.verdict != "compatible":
        return difference.verdict == "incompatible" or not changed
    allowed = (_ALLOWED.get(change.part, set()) for change in difference.changes)
    return changed <= {"growth", "batching"}.union(*allowed)


def check_trials(folder, scratch, seeds):
    """Build on a folder, and run `--check` after each edit of the base, and then of the result.

    If it passes, AutoTokenizer must treat the result and a new build as it did the first build.
    """
    base, result, original = (scratch / name for name in ("base", "result", "original"))
    shutil.copytree(folder, base, copy_function=shutil.copyfile)
    spec = {"base": base, "special_tokens": {"additional_special_tokens": "<x>"}}
    first = load(tokspec.build(spec, result).path)
    for edited in (base, result):
        edited.rename(original)
        for seed in seeds:
            mutation = mutated_copy(original, edited, seed)
            edit = f"{edited.name}/{mutation.description}"
            try:
                tokspec.build(spec, result, check=True)
            except (tokspec.CheckError, tokspec.InputError):
                yield Trial(edit, "out of date", set(), True)
                continue
            again = tokspec.build(spec, scratch / "again").path if edited == base else result
            changed = observed(first, load(again), mutation.texts)
            yield Trial(edit, "up to date", changed, not changed)
        shutil.rmtree(edited)
        original.rename(edited)
