"""Extend each family by 2,000 tokens, and print what it saves and what else gets other ids.

python benchmarks/families.py
"""

import logging

from inputs import DATA, WORK, corpus, family, flores
from tokenizers import Tokenizer

import tokspec
from tokspec.formats.loader import load_tokenizer

BASES = {
    "Qwen3": family("qwen3"),
    "Gemma 3": family("gemma3"),
    "DeepSeek V3": family("deepseek"),
    "gpt-oss": family("gptoss"),
    "Llama 3.1": family("llama31"),
    "Mistral v3": family("mistral3"),
    "Mistral v1": DATA / "vocab" / "mistral_tokenizer_v1.model",
    "Phi-3": DATA / "tokenizers" / "phi3",
}
NUMBERS = [f"{number} {number}" for number in range(100_000)]


def ids(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    return [each.ids for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


def changed(old: Tokenizer, new: Tokenizer, texts: list[str]) -> int:
    return sum(a != b for a, b in zip(ids(old, texts), ids(new, texts), strict=True))


def main() -> None:
    logging.disable(logging.WARNING)
    print("| base | Turkish saved | English | German saved | English | numbers |")
    for name, base in BASES.items():
        old, cells, numbers = load_tokenizer(base).backend, [name], 0
        for text, language in (("tr.txt", "tur_Latn"), ("de.txt", "deu_Latn")):
            spec = {"base": base, "adapt": {"extend_by": 2000}}
            new = tokspec.build(spec, WORK / "extended", corpus=corpus(text)).bundle.backend
            before, after = (sum(map(len, ids(each, flores(language)))) for each in (old, new))
            english = changed(old, new, flores("eng_Latn")) / len(flores("eng_Latn"))
            cells += f"{1 - after / before:.1%}", f"{english:.1%}"
            numbers += changed(old, new, NUMBERS)
        print("|", " | ".join(cells), "|", numbers, "|", flush=True)


if __name__ == "__main__":
    main()
