"""Segmenters, against the `jieba` package and against LTP models that are made here."""

import json
import re
import sys
from collections import Counter

import pytest
from support import ROOT, contents, counted, flores, need, resolved

import tokspec
from tokspec.counting.pretokenize import segmenters
from tokspec.counting.pretokenize.fast_path import fast_steps

HAN = re.compile("[\u4e00-\u9fff]+")
TEXTS = (ROOT / "pipelines" / "data" / "chinese.txt").read_text("utf-8").splitlines()


def words_of(texts, segmenter="jieba", **keys):
    need("rjieba")
    spec = resolved({"model": "BPE", "segmenter": segmenter, **keys})
    return {word.decode(): count for word, count in counted(spec, texts).to_dict().items()}


def test_the_counted_words_are_jiebas():
    runs = HAN.findall("\n".join(flores("zho_Hans")[:300]))
    expected = Counter(word for run in runs for word in need("jieba").cut(run))
    assert (Counter(words_of(runs)) & expected).total() >= 0.99 * expected.total()


def test_spaces_and_other_scripts_stay_as_they_are():
    assert words_of(["我们喜欢Москва和cafe\u0301 北京 the cat"]) == dict.fromkeys(
        ["我们", "喜欢", "Москва", "和", "cafe\u0301", " 北京", " the", " cat"], 1
    )


@pytest.mark.parametrize("model", ["BPE", "WordPiece"])
def test_the_slow_path_segments_alike(model):
    fast = {"model": model, "pre_tokenizer": {"type": "Split", "regex": "[，。]"}}
    slow = {"model": model, "pre_tokenizer": {"type": "Split", "regex": "([，。])\\1{0}"}}
    assert words_of(TEXTS, **slow) == words_of(TEXTS, **fast)
    assert fast_steps(resolved(slow)) is None


@pytest.mark.parametrize("preset", ["multilingual", "llama2", "bert-chinese", "xlm-roberta"])
def test_no_learned_token_spans_two_words(build, preset):
    cut = need("rjieba").cut
    words = "\n".join(word for text in TEXTS for word in cut(text))

    def spanning(**keys):
        backend = build({"extends": preset, **keys}, TEXTS).bundle.backend
        tokens = (backend.decode([number]) for number in range(backend.get_vocab_size()))
        runs = {run for token in tokens for run in HAN.findall(token)}
        assert "我们" in runs
        return [run for run in runs if run not in words]

    assert spanning(segmenter="jieba") == []
    assert preset == "bert-chinese" or spanning()


def test_a_user_word_may_hold_a_space_as_in_jieba(build):
    need("rjieba")
    entries = ["Edu Trust认证 2000", "New York", "云计算 5 n", "凱特琳 nz"]
    spec = {"extends": "llama2", "segmenter": {"type": "jieba", "user_dict": entries}}
    words = build(spec, ["云计算"] * 2).spec.segmenter.user_words()
    assert words == {"Edu Trust认证": 2000, "New York": None, "云计算": 5, "凱特琳": None}


def test_a_word_with_a_suffix_ends_only_where_the_text_does(build):
    need("rjieba")
    model = {"type": "BPE", "end_of_word_suffix": "</w>"}
    built = build(
        {"pre_tokenizer": "Whitespace", "model": model, "segmenter": "jieba"}, ["我们喜欢"] * 2
    )
    assert built.bundle.backend.encode("我们喜欢").tokens == ["我们", "喜欢</w>"]


@pytest.mark.parametrize(
    "text", ["喜欢北京\n", "\ufeff喜欢北京 500 n\r\n\r\n", "喜欢北京\t500", " 喜欢北京\u3000nz \n"]
)
def test_a_user_dict_adds_words_and_travels_in_the_folder(build, tmp_path, text):
    need("rjieba")
    (tmp_path / "words.txt").write_bytes(text.encode())
    spec = "extends: llama2\nsegmenter: {type: jieba, user_dict: words.txt}"
    first = build(spec, ["我们喜欢北京"] * 2)
    assert first.bundle.backend.encode("我们喜欢北京").tokens[1:] == ["▁我们", "喜欢北京"]
    (tmp_path / "words.txt").unlink()
    assert contents(build(first.path, ["我们喜欢北京"] * 2).path) == contents(first.path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "cannot be read"),
        ("云计算".encode("gbk"), "UTF-8"),
        ("云\n云计算,500".encode(), "line 2"),
    ],
)
def test_a_bad_user_dict_is_refused(tmp_path, data, cause):
    path = tmp_path / "words.txt"
    if data:
        path.write_bytes(data)
    with pytest.raises(tokspec.SpecError, match=cause):
        tokspec.load_spec({"model": "BPE", "segmenter": {"type": "jieba", "user_dict": path}})


@pytest.mark.parametrize("model", ["WordLevel", "Character", {"type": "BPE", "vocab": ["a"]}])
def test_a_model_that_cannot_use_a_segmenter_is_refused(model):
    with pytest.raises(tokspec.SpecError, match="segmenter"):
        tokspec.load_spec({"model": model, "segmenter": "jieba"})


def test_a_missing_extra_names_its_install_command(build, monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    segmenters.load.cache_clear()
    with pytest.raises(tokspec.InputError, match=r'pip install "\.\[jieba\]"'):
        build({"extends": "gpt2", "segmenter": "jieba"}, TEXTS)


@pytest.fixture
def perceptron(tmp_path):
    """A model like LTP/legacy, which has learned to cut otherwise than Jieba does."""
    trainer = need("ltp_extension.perceptron").CWSTrainer()
    folder = tmp_path / "my-ltp"
    folder.mkdir()
    (folder / "train.txt").write_text("我 们喜 欢北京\n欢北京 我 们喜\n" * 50, "utf-8")
    trainer.verbose = False
    trainer.load_train_data(str(folder / "train.txt"))
    trainer.train().save(str(folder / "cws_model.bin"))
    config = {"nerual": False, "tasks": {"cws": "cws_model.bin"}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_ltp_cuts_the_training_text(build, perceptron):
    built = build("extends: llama2\nsegmenter: {type: ltp, model: my-ltp}", ["我们喜欢北京"] * 2)
    assert built.bundle.backend.encode("我们喜欢北京").tokens[1:] == ["▁我", "们喜", "欢北京"]
    assert str(perceptron.parent).encode() not in b"".join(contents(built.path).values())


def test_an_ltp_hub_id_is_read_from_the_hub_cache(perceptron, tmp_path, monkeypatch):
    from huggingface_hub import constants

    commit = "0" * 40
    snapshots = tmp_path / "hub" / "models--LTP--legacy" / "snapshots"
    snapshots.mkdir(parents=True)
    perceptron.rename(snapshots / commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    segmenter = {"type": "ltp", "model": f"LTP/legacy@{commit}"}
    assert list(words_of(["我们喜欢北京"], segmenter)) == ["我", "们喜", "欢北京"]


def test_a_neural_ltp_model_cuts_text_of_any_length(tmp_path):
    need("ltp")
    torch, transformers = need("torch"), need("transformers")
    tokspec.build("bert-chinese", tmp_path, corpus=TEXTS)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    backbone = transformers.BertConfig(vocab_size=500, intermediate_size=8, **sizes).to_dict()
    parts = "ltp_core.models"
    model = {
        "_ltp_target_": f"{parts}.ltp_model.LTPModule",
        "backbone": {"_ltp_target_": f"{parts}.utils.load_transformers", "config": backbone},
        "processor": {"cws": {"_ltp_target_": f"{parts}.processor.TokenOnly"}},
        "heads": {
            "cws": {
                "_ltp_target_": f"{parts}.components.token.MLPTokenClassifier",
                "input_size": 8,
                "num_labels": 2,
            }
        },
    }
    config = {"nerual": True, "model": model, "vocabs": {"cws": ["B-W", "I-W"]}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    weights = need(f"{parts}.utils").instantiate(model).state_dict()
    # With this head every character begins a word.
    head = [name for name in weights if name.startswith("task_heads")]
    weights[head[-1]] = torch.tensor([100.0, 0.0])
    torch.save(weights, tmp_path / "pytorch_model.bin")
    text = "".join(HAN.findall("".join(TEXTS))) * 2
    assert len(text) > 1000
    assert words_of([text], {"type": "ltp", "model": tmp_path}) == Counter(text)


@pytest.mark.parametrize(("name", "cause"), [("./none", "not a folder"), (".", "not an LTP model")])
def test_a_wrong_ltp_model_is_refused(build, name, cause):
    need("ltp_extension")
    with pytest.raises(tokspec.Error, match=cause):
        build(f"extends: gpt2\nsegmenter: {{type: ltp, model: {name}}}", TEXTS)


@pytest.mark.parametrize(
    "target",
    ["builtins.print", "ltp_core.models.utils.instantiate", "ltp_core.models.ltp_model.nn.Linear"],
)
def test_an_ltp_model_may_name_only_ltps_own_classes(tmp_path, target):
    need("ltp")
    model = {"_ltp_target_": "ltp_core.models.ltp_model.LTPModule", "a": {"_ltp_target_": target}}
    (tmp_path / "config.json").write_text(json.dumps({"nerual": True, "model": model}))
    with pytest.raises(tokspec.InputError, match=f"would call '{target}'"):
        words_of(["我们"], {"type": "ltp", "model": tmp_path})
