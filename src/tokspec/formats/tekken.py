"""Mistral's tekken.json: tiktoken's ranks and pattern, with the special tokens' ids before them."""

from binascii import a2b_base64
from dataclasses import replace
from pathlib import Path

from tokspec.formats.tiktoken import from_ranks
from tokspec.formats.tokenizer_files import TokenizerFiles, split_step
from tokspec.pipeline.hf import Json
from tokspec.pipeline.post_processor import framing_template

TEKKEN_FILE = "tekken.json"
# The first files list no special tokens, and mean these.
_UNLISTED = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS]
    [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX]
    [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]
    """.split()  # noqa: SIM905
_ROLES = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}


def is_tekken(content: Json) -> bool:
    return "vocab" in content and "pattern" in content.get("config", ())


def read_tekken(path: Path, content: Json) -> TokenizerFiles:
    config = content["config"]
    first, size = config["default_num_special_tokens"], config["default_vocab_size"]
    listed = {entry["rank"]: entry["token_str"] for entry in content.get("special_tokens") or ()}
    names = listed or dict(enumerate(_UNLISTED))
    special_ids = {names.get(number, f"<SPECIAL_{number}>"): number for number in range(first)}
    entries = content["vocab"][: size - first]
    ranks = {a2b_base64(entry["token_bytes"]): first + entry["rank"] for entry in entries}
    files = from_ranks(str(path), ranks, [split_step(config["pattern"])], special_ids)
    roles = {role: text for role, text in _ROLES.items() if text in special_ids}
    template = framing_template("<s>", None, special_ids)
    others = [text for text in special_ids if text not in roles.values()]
    return replace(
        files,
        tokenizer_json=files.tokenizer_json | {"post_processor": template},
        config=roles | {"additional_special_tokens": others},
    )
