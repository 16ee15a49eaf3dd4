"""Each preset in transformers. CI runs these under 4.57 and 5.x, against the same values."""

import pytest
from support import SAMPLE, read_json
from tokenizers import Tokenizer

import tokspec
from tokspec.spec.inheritance import PRESETS

pytestmark = pytest.mark.folder

SIZE = 600
BERT = {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "[MASK]": 4}
ROBERTA = {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": SIZE - 1}
PLAIN = {"<pad>": 0, "<unk>": 1, "<s>": 2, "</s>": 3}
LLAMA3 = "begin_of_text end_of_text pad start_header_id end_header_id eot_id"
SPECIAL_IDS = {
    "bert-cased": BERT,
    "bert-chinese": BERT,
    "bert-uncased": BERT,
    "character": PLAIN,
    "chatml": {"<|endoftext|>": 0, "<|im_start|>": 1, "<|im_end|>": 2, "<|pad|>": 3},
    "ctc": {"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3},
    "gpt2": {"<|endoftext|>": SIZE - 2, "<|pad|>": SIZE - 1},
    "llama2": {"<unk>": 0, "<s>": 1, "</s>": 2, "<pad>": 3},
    "llama3": {f"<|{name}|>": number for number, name in enumerate(LLAMA3.split(), SIZE - 6)},
    "multilingual": {"<|endoftext|>": 0, "<|pad|>": 1},
    "roberta": ROBERTA,
    "t5": {"<pad>": 0, "</s>": 1, "<unk>": 2}
    | {f"<extra_id_{number}>": SIZE - 1 - number for number in range(100)},
    "word": PLAIN,
    "xlm-roberta": ROBERTA,
}
CLASSES = {
    "ctc": "Wav2Vec2CTCTokenizer",
    "gpt2": "GPT2TokenizerFast",
    "roberta": "RobertaTokenizerFast",
}
TEXTS = ["The ferry leaves at 6:10, doesn't it?", " two  spaces\n\tMüller 北京 🙂 ", ""]


@pytest.fixture(scope="module", params=PRESETS)
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("presets") / request.param
    text = SAMPLE.read_text("utf-8")[:8000]
    return tokspec.build(request.param, folder, corpus=[text], settings={"model.vocab_size": SIZE})


@pytest.fixture(scope="module")
def tokenizer(built):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(built.path)


def test_the_special_tokens_are_in_the_order_of_the_namesake(built, tokenizer):
    found = dict(zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True))
    found.pop("|", None)  # Wav2Vec2CTCTokenizer lists its word delimiter too.
    assert found == built.special_token_ids == SPECIAL_IDS[built.path.name]
    assert len(tokenizer) == built.vocab_size
    assert built.vocab_size == SIZE or built.path.name in ("character", "ctc")


def test_the_pad_token_has_no_other_role(built, tokenizer):
    assert list(built.bundle.roles.values()).count(tokenizer.pad_token) == 1


def test_transformers_encodes_and_decodes_as_the_file_says(built, tokenizer):
    plain = Tokenizer.from_file(str(built.path / "tokenizer.json"))
    is_ctc = built.path.name == "ctc"
    for text in [*TEXTS, "a" + " b".join(built.special_token_ids)]:
        assert tokenizer(text)["input_ids"] == plain.encode(text).ids
        pair = plain.encode(text, "second")
        encoded = tokenizer(text, "second")
        assert encoded["input_ids"] == pair.ids
        assert encoded.get("token_type_ids", pair.type_ids) == pair.type_ids
        decoded = plain.decode(pair.ids, skip_special_tokens=False)
        # Wav2Vec2CTCTokenizer strips what it decodes.
        assert tokenizer.decode(pair.ids) == (decoded.strip() if is_ctc else decoded)


def test_only_bert_gets_token_type_ids(built, tokenizer):
    assert ("token_type_ids" in tokenizer("a", "b")) == built.path.name.startswith("bert")


def test_the_files_have_the_portable_form(built):
    content = read_json(built.path / "tokenizer.json")
    config = read_json(built.path / "tokenizer_config.json")
    assert (content["version"], content["truncation"], content["padding"]) == ("1.0", None, None)
    assert config["tokenizer_class"] == CLASSES.get(built.path.name, "PreTrainedTokenizerFast")
    assert "extra_special_tokens" not in config
    assert read_json(built.path / "special_tokens_map.json").items() <= config.items()
    assert built.special_token_ids.items() <= built.bundle.model.ids.items()
    assert not any(token["normalized"] for token in content["added_tokens"])


@pytest.mark.parametrize("preset", ["bert-uncased", "roberta", "xlm-roberta"])
def test_additional_special_tokens_are_never_masked(build, preset):
    from transformers import DataCollatorForLanguageModeling

    settings = {"special_tokens.additional_special_tokens": ["[E1]", "[/E1]"]}
    tokenizer = build(preset, ["the river runs"], settings=settings).tokenizer
    collate = DataCollatorForLanguageModeling(tokenizer, mlm_probability=1.0, return_tensors="np")
    example = tokenizer("the [E1] river [/E1] runs")
    (labels,) = collate([example])["labels"].tolist()
    special = tokenizer.all_special_ids
    assert sum(number in special for number in example["input_ids"]) == 4
    assert labels == [-100 if number in special else number for number in example["input_ids"]]


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "chatml"])
def test_a_causal_collator_ignores_padding_but_not_the_end(build, preset):
    from transformers import DataCollatorForLanguageModeling

    tokenizer = build(preset, ["a b"] * 2).tokenizer
    collate = DataCollatorForLanguageModeling(tokenizer, mlm=False, return_tensors="np")
    examples = [tokenizer(text + tokenizer.eos_token) for text in ("a", "a b")]
    assert collate(examples)["labels"][0, -2:].tolist() == [tokenizer.eos_token_id, -100]


def test_chatml_marks_the_assistants_tokens(build):
    tokenizer = build("chatml", SAMPLE, settings={"model.vocab_size": 400}).tokenizer
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    chat = tokenizer.apply_chat_template(
        messages, return_dict=True, return_assistant_tokens_mask=True
    )
    pairs = zip(chat["input_ids"], chat["assistant_masks"], strict=True)
    assert (
        tokenizer.decode([number for number, is_marked in pairs if is_marked]) == "Hello<|im_end|>"
    )
