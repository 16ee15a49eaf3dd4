"""Load Jieba and LTP."""

import io
import json
import pydoc
import re
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import lru_cache
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any

from tokspec.errors import InputError, import_extra, reported_as
from tokspec.spec.schema.segmenters import Jieba, Ltp

# From texts that hold no white space to all of their words, in order.
Segment = Callable[[list[str]], Iterable[str]]

# A neural model reads 512 tokens at most. A longer text is split, after a sentence if it can be.
_PASSAGE = re.compile(r".{1,400}\Z|.{0,399}[。！？；，]|.{400}")
_BATCH = 32
_LTP_MODELS = "ltp_core.models."


@lru_cache(1)
def load(segmenter: Jieba | Ltp) -> Segment:
    return _jieba(segmenter) if isinstance(segmenter, Jieba) else _ltp(segmenter)


def jieba_with(segmenter: Jieba) -> tuple[Any, dict[str, int]]:
    """Make a Jieba with the user's words, and return it with the count that each word got."""
    jieba = import_extra("rjieba", "jieba", "segmenter: jieba").Jieba()
    counts = {word: jieba.add_word(word, n, None) for word, n in segmenter.user_words().items()}
    return jieba, counts


def _jieba(segmenter: Jieba) -> Segment:
    jieba, _ = jieba_with(segmenter)
    return lambda texts: chain.from_iterable(map(jieba.cut, texts))


def _ltp(segmenter: Ltp) -> Segment:
    perceptron = import_extra("ltp_extension.perceptron", "ltp", "segmenter: ltp")
    folder = _ltp_folder(segmenter)
    fix = "Give a folder like that of LTP/legacy or LTP/small, with its config.json."
    with reported_as(f"{segmenter.model}: is not an LTP model that segments words", fix):
        config = json.loads((folder / "config.json").read_bytes())
        if config["nerual"]:  # LTP's own typo.
            _refuse_foreign_targets(config, segmenter.model)
            return _neural(folder)
        # The `ltp` package would load the same file, but only after importing torch.
        model = perceptron.CWSModel.load(str(folder / config["tasks"]["cws"]))
    return lambda texts: chain.from_iterable(model.batch_predict(texts))


def _ltp_folder(segmenter: Ltp) -> Path:
    if segmenter.is_local:
        return Path(segmenter.model)

    from tokspec.formats.hub import snapshot

    repository, _, revision = segmenter.model.partition("@")
    wanted = ["*.json", "*.txt", "cws*", "pytorch_model.bin"]
    return snapshot(repository, revision or None, wanted)


def _refuse_foreign_targets(config: Any, name: str) -> None:
    """LTP calls whatever Python object a config names. Let it call only its own model's parts."""
    if not isinstance(config, dict):
        return
    if "_ltp_target_" in config and not _is_part_of_ltp(str(config["_ltp_target_"])):
        raise InputError(
            f"{name}: its config.json would call {config['_ltp_target_']!r}, which is not one of "
            "LTP's model classes.",
            "Use a model that LTP's makers published, such as LTP/small.",
        )
    for value in config.values():
        _refuse_foreign_targets(value, name)


def _is_part_of_ltp(target: str) -> bool:
    if not target.startswith(_LTP_MODELS):
        return False
    utilities = import_extra(f"{_LTP_MODELS}utils", "ltp", "segmenter: ltp")
    found = pydoc.locate(target)
    is_own_class = isinstance(found, type) and found.__module__.startswith(_LTP_MODELS)
    return is_own_class or found is utilities.load_transformers


def _neural(folder: Path) -> Segment:
    with redirect_stdout(io.StringIO()):
        model = import_extra("ltp", "ltp", "segmenter: ltp").LTP(str(folder))
    # LTP calls a method that transformers 5 has dropped.
    model.tokenizer.batch_encode_plus = model.tokenizer
    lock = Lock()  # Its tokenizer changes its own settings on each call.

    def segment(texts: list[str]) -> Iterable[str]:
        passages = [passage for text in texts for passage in _PASSAGE.findall(text)]
        for first in range(0, len(passages), _BATCH):
            batch = passages[first : first + _BATCH]
            with lock:
                found = model.pipeline(batch, tasks=["cws"]).cws
            for passage, words in zip(batch, found, strict=True):
                # It leaves out characters that it cannot read at the start.
                yield passage[: len(passage) - sum(map(len, words))]
                yield from words

    return segment
