"""tokspec resize --corpus, on tiny random models that have no language head."""

import json
import random
import shutil

import pytest
from support import SAMPLE, contents, need

import tokspec
from tokspec.embeddings.alignment import Aligner
from tokspec.embeddings.excerpts import ExcerptSampler
from tokspec.embeddings.training_text import EncodedPassage, read_training_text

LINES = [line for line in SAMPLE.read_text("utf-8").splitlines() if line]
SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
BERT = SMALL | {"intermediate_size": 32, "initializer_range": 0.2}
T5 = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2}
BART = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.2}
BART |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
ENTAILMENT = {"id2label": dict(enumerate(["contradiction", "neutral", "entailment"]))}
# An architecture, its tokenizer's preset and its settings.
MODELS = {
    "encoder": ("BertModel", "bert-uncased", BERT),
    "short context": ("RobertaModel", "roberta", BERT | {"max_position_embeddings": 24}),
    "decoder": ("GPT2Model", "gpt2", SMALL),
    "classifier": ("BertForSequenceClassification", "bert-uncased", BERT),
    "classifier on a decoder": ("LlamaForSequenceClassification", "llama2", BERT),
    "cross-encoder": ("BertForSequenceClassification", "bert-uncased", BERT | {"num_labels": 1}),
    "entailment": ("BartForSequenceClassification", "roberta", BART | ENTAILMENT),
    "token classifier": ("RobertaForTokenClassification", "roberta", BERT | {"num_labels": 5}),
    "answers": ("BertForQuestionAnswering", "bert-uncased", BERT),
    "another head": ("BertForMultipleChoice", "bert-uncased", BERT),
    "discriminator": ("ElectraForPreTraining", "bert-uncased", BERT | {"embedding_size": 16}),
    "encoder of T5": ("T5EncoderModel", "t5", T5),
    "translator": ("T5ForConditionalGeneration", "t5", T5 | {"decoder_start_token_id": 0}),
}


@pytest.fixture(scope="module")
def torch():
    return need("torch")


@pytest.fixture(scope="module")
def extended(base, tmp_path_factory):
    made = {}

    def make(preset):
        spec = {"base": str(base(preset).path), "adapt": {"extend_by": 60}}
        return tokspec.build(spec, tmp_path_factory.mktemp("extended") / "out", corpus=SAMPLE)

    return lambda preset: made.get(preset) or made.setdefault(preset, make(preset))


@pytest.fixture
def saved(torch, base, tmp_path):
    def save(architecture, preset, settings):
        import transformers

        kind = getattr(transformers, architecture)
        torch.manual_seed(0)
        model = kind(kind.config_class(**base(preset).model_kwargs | settings))
        for name, parameter in model.named_parameters():
            if "position_emb" in name:  # In a trained model, near positions are alike.
                parameter.data *= 0.1
        model.save_pretrained(shutil.copytree(base(preset).path, tmp_path / "model"))
        return tmp_path / "model"

    return save


def held_out(built):
    from tokspec.corpus.corpus import Corpus
    from tokspec.embeddings.distillation import _SENTENCE_END
    from tokspec.progress import Progress
    from tokspec.spec.loading import load_sources

    corpus, new_ids = Corpus(load_sources([str(SAMPLE)], "corpus")), range(800, 860)
    texts = read_training_text(corpus, built.bundle, new_ids, Progress()).held_out
    texts = [each for text in texts for each in _SENTENCE_END.split(text)]
    return [text for text in texts if max(built.bundle.encode(text).ids) >= 800]


def test_tokens_that_cover_the_same_text_are_aligned(base, build):
    old = base("bert-uncased")
    new = build({"base": str(old.path), "model": {"require": ["postfix"]}})
    aligned = Aligner(old.bundle, new.bundle).align("The postfix", "postfix and")
    before, after = (
        [[side.encoding.tokens[i] for i in span] for span in side.spans] for side in aligned
    )
    pieces = old.bundle.encode("postfix").tokens
    assert len(pieces) > 1
    assert before == [["[CLS]"], ["the"], pieces, ["[SEP]"], pieces, ["and"], ["[SEP]"]]
    assert after == [["postfix"] if span == pieces else span for span in before]


def test_tokenizers_of_two_families_are_aligned(base):
    text = "the 東 river"
    aligned = Aligner(base("bert-cased").bundle, base("llama2").bundle).align(text)
    before, after = (
        [text[e.offsets[span[0]][0] : e.offsets[span[-1]][1]].strip() for span in spans]
        for e, spans in aligned
    )
    assert before == after
    assert {"the", "東"} < set(before)


@pytest.mark.parametrize("kind", MODELS)
def test_the_outputs_come_closer_and_only_new_rows_change(torch, saved, extended, tmp_path, kind):
    from safetensors.torch import load_file

    model, built = saved(*MODELS[kind]), extended(MODELS[kind][1])
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=12)
    similarity = trained.to_dict()["similarity"]
    assert similarity["resized"] < similarity["trained"] < 1
    assert f"resized {similarity['resized']:.4f}, trained" in str(trained)
    if kind in ("cross-encoder", "token classifier", "answers"):
        assert trained.training.logit_error["trained"] < trained.training.logit_error["resized"]
    has_labels = "classifier" in kind or kind == "entailment"
    assert (trained.to_dict()["agreement"] is not None) == has_labels

    before, after = (load_file(each.path / "model.safetensors") for each in (plain, trained))
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert changed
    for name in changed:
        assert len(after[name]) == built.vocab_size
        assert torch.equal(before[name][:-60], after[name][:-60])


def sentence_model(folder, modes, dense=False):
    """Save an encoder as a sentence-transformers model."""
    need("sentence_transformers")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    steps = [modules.Transformer(str(folder)), modules.Pooling(32, pooling_mode=modes)]
    if dense:
        steps += [modules.Dense(32 * len(modes), 16, use_residual=True), modules.Normalize()]
    SentenceTransformer(modules=steps).save(str(folder.with_name("sentences")))
    return folder.with_name("sentences")


@pytest.mark.parametrize(
    ("modes", "dense"),
    [
        (["mean"], False),
        (["cls", "max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"], True),
    ],
)
def test_the_similarity_is_that_of_sentence_transformers(
    torch, saved, extended, tmp_path, modes, dense
):
    model = sentence_model(saved(*MODELS["encoder"]), modes, dense)
    from sentence_transformers import SentenceTransformer

    built = extended("bert-uncased")
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=8)

    def vectors(folder, texts):
        return SentenceTransformer(str(folder)).encode(texts, batch_size=1, convert_to_tensor=True)

    texts = held_out(built)
    expected = {
        name: torch.cosine_similarity(vectors(model, texts), vectors(path, texts)).mean().item()
        for name, path in [("resized", plain.path), ("trained", trained.path)]
    }
    assert trained.training.similarity == pytest.approx(expected, abs=1e-5)
    assert expected["trained"] > expected["resized"]
    others = [word for word in LINES[1].split() if max(built.bundle.encode(word).ids) < 800]
    assert torch.equal(vectors(model, others), vectors(trained.path, others))


def test_pooling_decides_over_the_head_that_a_config_names(saved, extended, tmp_path):
    """all-mpnet-base-v2 is saved so: as a masked model without its head, and with older flags."""
    model = saved(*MODELS["encoder"])
    config = json.loads((model / "config.json").read_text())
    modules = [
        {"path": path, "type": f"sentence_transformers.models.{kind}"}
        for path, kind in [("", "Transformer"), ("1_Pooling", "Pooling")]
    ]
    (model / "modules.json").write_text(json.dumps(modules))
    (model / "1_Pooling").mkdir()

    def similarity(name, architecture, pooling):
        (model / "config.json").write_text(json.dumps(config | {"architectures": [architecture]}))
        (model / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
        options = {"corpus": SAMPLE, "steps": 2}
        resized = tokspec.resize(model, extended("bert-uncased"), tmp_path / name, **options)
        return resized.training.similarity

    older = similarity("older", "BertForMaskedLM", {"pooling_mode_cls_token": True})
    assert older == similarity("cls", "BertModel", {"pooling_mode": "cls"})
    assert older != similarity("mean", "BertModel", {"pooling_mode": "mean"})


def test_a_required_term_is_trained_though_the_corpus_lacks_it(torch, saved, build, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    model = saved(*MODELS["encoder"])
    built = build({"base": str(model), "model": {"require": ["postfix", "ferry", "river"]}})
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=30)

    def vector(folder):
        inputs = AutoTokenizer.from_pretrained(folder)("ask about postfix", return_tensors="pt")
        return AutoModel.from_pretrained(folder)(**inputs).last_hidden_state.mean(1)

    before, after = (
        torch.cosine_similarity(vector(model), vector(r.path)) for r in (plain, trained)
    )
    assert after > before
    postfix, chance = built.bundle.model.ids["postfix"], random.Random(0)
    passages = [EncodedPassage(line, built.bundle.encode(line).ids, 1) for line in LINES]
    excerpts = ExcerptSampler(passages, built.bundle, [postfix])
    texts = {excerpts.around(postfix, 8, chance) for _ in range(20)}
    assert len(texts) == 20
    assert all(postfix in built.bundle.encode(text).ids for text in texts)


def test_the_same_seed_gives_the_same_rows_where_ids_have_moved(saved, build, tmp_path):
    model = saved(*MODELS["cross-encoder"])
    built = build({"base": str(model), "adapt": {"prune_to": 700, "extend_by": 50}}, SAMPLE)
    first, same, other = (
        tokspec.resize(model, built, tmp_path / str(name), corpus=SAMPLE, steps=10, seed=seed)
        for name, seed in enumerate([1, 1, 2])
    )
    assert first.training.similarity["trained"] > first.training.similarity["resized"]
    assert contents(first.path) == contents(same.path) != contents(other.path)
