"""What the tokenizer classes of transformers assume where a repository's files are silent."""

from dataclasses import dataclass, field
from typing import Any

from tokspec.formats.tokenizer_files import TokenizerFiles


@dataclass(frozen=True)
class Family:
    name: str
    roles: dict[str, str]
    settings: dict[str, Any] = field(default_factory=dict)


def _roles(**tokens: str) -> dict[str, str]:
    return {f"{role}_token": token for role, token in tokens.items()}


_END = "<|endoftext|>"
_BRACKETS = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_ANGLES = _roles(bos="<s>", eos="</s>", unk="<unk>", pad="<pad>", mask="<mask>")
_FAIRSEQ = _ANGLES | _roles(sep="</s>", cls="<s>")
_TWO_INPUTS = {"model_input_names": ["input_ids", "attention_mask"]}
_THREE_INPUTS = {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
_LEFT = {**_TWO_INPUTS, "padding_side": "left"}

_BERT = Family("bert", _BRACKETS, _THREE_INPUTS)
_ROBERTA = Family("roberta", _FAIRSEQ, _TWO_INPUTS)
_T5 = Family("t5", _roles(eos="</s>", unk="<unk>", pad="<pad>"), _TWO_INPUTS)
_LLAMA = Family("llama", _roles(bos="<s>", eos="</s>", unk="<unk>"), _LEFT)
_GPT2 = Family("gpt2", _roles(bos=_END, eos=_END, unk=_END), _TWO_INPUTS)
_GEMMA = Family("gemma", _roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>"), _LEFT)

# By the class's name less "Tokenizer", or else by the model's type.
_FAMILIES = {
    **dict.fromkeys(("bert", "electra", "mobilebert", "convbert", "squeezebert"), _BERT),
    **dict.fromkeys(("roberta", "bart", "longformer", "led"), _ROBERTA),
    **dict.fromkeys(("gpt2", "gptneo", "gptj", "gptbigcode"), _GPT2),
    **dict.fromkeys(("llama", "mistral", "mixtral"), _LLAMA),
    **dict.fromkeys(("gemma", "gemma2"), _GEMMA),
    "t5": _T5,
    "distilbert": Family("bert", _BRACKETS, _TWO_INPUTS),
    "xlmroberta": Family("xlm-roberta", _FAIRSEQ, _TWO_INPUTS),
    "camembert": Family("camembert", _FAIRSEQ, _TWO_INPUTS),
    "mpnet": Family("mpnet", _FAIRSEQ | _roles(unk="[UNK]"), _TWO_INPUTS),
    "gptneox": Family("gpt-neox", _GPT2.roles, _TWO_INPUTS),
    "qwen2": Family("qwen2", _roles(eos=_END, pad=_END), _TWO_INPUTS),
    "albert": Family(
        "albert", _BRACKETS | _roles(bos="[CLS]", eos="[SEP]", unk="<unk>", pad="<pad>")
    ),
    **dict.fromkeys(("pretrained", "tokenizersbackend"), Family("generic", {})),
}
# With no class to go by, a special token that has a customary name takes that role.
CUSTOMARY_ROLES = [*_BRACKETS.items(), *_ANGLES.items(), ("eos_token", _END)]


def class_name(files: TokenizerFiles) -> str:
    named = files.config.get("tokenizer_class") or files.model_config.get("tokenizer_class")
    return str(named or files.model_config.get("model_type") or "")


def family_of(files: TokenizerFiles) -> Family:
    name = class_name(files)
    key = name.removesuffix("Fast").removesuffix("Tokenizer").lower()
    unknown = Family("unknown" if name else "unnamed", {})
    return _FAMILIES.get("".join(filter(str.isalnum, key)), unknown)
