"""Write the formats that hold only a vocabulary: vocab.txt, and vocab.json with merges.txt.

Their readers supply a pipeline of their own. So the files are tried under this tokenizer's
pipeline, and a note says what else the reader must be given.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenizers.models import BPE, Model, WordLevel, WordPiece

from tokspec.atomic import write_files
from tokspec.exporters.conversion import Converted, Inexpressible, require_same_ids, texts_around
from tokspec.formats.probes import EVERYDAY_TEXTS, TRIAL_TEXTS, UNUSUAL_TEXTS, first_difference
from tokspec.formats.tokenizer_files import byte_level_step
from tokspec.formats.vocab_merges import to_merges_file
from tokspec.formats.vocab_txt import bert_stages, to_lines
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.hf import Json, normalized, stages_only
from tokspec.pipeline.saved_model import SavedModel
from tokspec.runtimes.llama_cpp import bert_settings
from tokspec.runtimes.llama_cpp_bpe import unreached_words
from tokspec.spec.schema.models import BERTS_LONGEST_WORD

_BPE_OPTIONS = ("unk_token", "fuse_unk", "continuing_subword_prefix", "end_of_word_suffix")


def to_vocab_txt(bundle: Bundle) -> Converted:
    model, tokens = _require_model(bundle, "WordPiece"), bundle.vocabulary.tokens
    if model.prefix != "##":
        raise Inexpressible(f"its continuing_subword_prefix is {model.prefix!r}, not ##")
    if bundle.spacing.byte_level or bundle.spacing.marker:
        raise Inexpressible("its tokens hold spaces, which BERT's pipeline drops")
    if broken := [token for token in tokens if "\n" in token or "\r" in token]:
        raise Inexpressible(f"the token {broken[0]!r} holds a line end")
    files = {"vocab.txt": to_lines(tokens)}
    longest = bundle.tokenizer_json["model"].get("max_input_chars_per_word", BERTS_LONGEST_WORD)
    options = {"unk_token": model.unk_token, "max_input_chars_per_word": longest}
    _try(bundle, files, lambda path: WordPiece.from_file(path, **options))
    found = bert_settings(bundle)
    settings = {
        "do_lower_case": found["lowercase"],
        "strip_accents": found["strip_accents"],
        "tokenize_chinese_chars": " 中" in normalized(bundle.backend.normalizer, "a中"),
    }
    notes = list(_notes(bundle, bert_stages(settings), "BERT"))
    if longest != BERTS_LONGEST_WORD:
        notes.append(
            f"This tokenizer splits words of up to {longest:,} characters, and BERT's readers "
            f"those of up to {BERTS_LONGEST_WORD}. Set max_input_chars_per_word on the reader."
        )
    return Converted(files, settings | _token_settings(bundle), notes)


def to_vocab_merges(bundle: Bundle) -> Converted:
    model, saved = _require_model(bundle, "BPE"), bundle.tokenizer_json["model"]
    if model.byte_fallback:
        raise Inexpressible("it falls back on byte tokens, which these files cannot express")
    if broken := [merge for merge in map(" ".join, model.merges) if len(merge.split()) != 2]:
        raise Inexpressible(f"the merge {broken[0]!r} holds white space, which merges.txt cannot")
    if model.ignore_merges and (unmade := unreached_words(bundle)):
        raise Inexpressible(f"it looks words up whole, and no merge produces {unmade[0]!r}")
    ids = {token: number for number, token in enumerate(bundle.vocabulary.tokens)}
    files = {"vocab.json": to_json(ids), "merges.txt": to_merges_file(model)}
    options = {key: saved[key] for key in _BPE_OPTIONS if saved.get(key)}
    _try(bundle, files, lambda *paths: BPE.from_file(*paths, **options))
    affixes = {key: affix for key, affix in options.items() if key.endswith(("prefix", "suffix"))}
    adds_space = bundle.spacing.adds_prefix
    settings = affixes | {"add_prefix_space": adds_space} | _token_settings(bundle)
    notes = _notes(bundle, {"pre_tokenizer": byte_level_step(adds_space)}, "GPT-2")
    return Converted(files, settings, list(notes))


def _require_model(bundle: Bundle, kind: str) -> SavedModel:
    if bundle.model.type != kind:
        raise Inexpressible(f"its model is {bundle.model.type}, and that format is for {kind}")
    return bundle.model


def _try(bundle: Bundle, files: dict[str, bytes], read_model: Callable[..., Model]) -> None:
    with TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        model = read_model(*(str(Path(folder, name)) for name in files))
    reader = stages_only(bundle.tokenizer_json)
    reader.model = WordLevel(bundle.added_ids)  # It gives the added tokens their ids.
    reader.add_tokens(list(bundle.backend.get_added_tokens_decoder().values()))
    reader.model = model
    ids = bundle.model.ids
    misread = [token for token, number in ids.items() if model.token_to_id(token) != number]
    require_same_ids(
        bundle,
        lambda text: reader.encode(text, add_special_tokens=False).ids,
        [*TRIAL_TEXTS, *texts_around([*bundle.added_ids, *misread])],
    )


def _token_settings(bundle: Bundle) -> Json:
    others = [token for token in bundle.added_ids if token not in bundle.roles.values()]
    return bundle.roles | ({"additional_special_tokens": others} if others else {})


def _notes(bundle: Bundle, usual_stages: Json, original_model: str) -> Iterator[str]:
    """Say what the files cannot hold, if it changes the tokens."""
    if difference := first_difference(bundle, usual_stages, EVERYDAY_TEXTS + UNUSUAL_TEXTS):
        yield (
            f"These files hold no pipeline, and this tokenizer's is not {original_model}'s, with "
            f"which {difference} Give the reader this tokenizer's normalizer and pre-tokenizer."
        )
    if ordinary := [token.content for token in bundle.added_tokens if not token.special]:
        yield (
            f"These settings make every added token special, even {ordinary[0]!r}. To keep one "
            "under skip_special_tokens, leave it out of them, and pass it to add_tokens."
        )
    mask = bundle.roles.get("mask_token")  # RoBERTa's reader gives it `lstrip` itself.
    for token in bundle.added_tokens:
        if token.single_word or token.rstrip or (token.lstrip and token.content != mask):
            yield (
                f"These files cannot hold single_word, lstrip or rstrip, as {token.content!r} has. "
                "Give the reader such tokens as AddedToken objects."
            )
            return
