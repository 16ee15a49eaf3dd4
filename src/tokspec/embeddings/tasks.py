"""Find out what a model does, which decides the loss of its new rows, and load it for that."""

from enum import Enum, auto
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from tokspec.embeddings.checkpoint import Checkpoint
from tokspec.embeddings.pooling import has_pooling
from tokspec.embeddings.proof import WITHOUT_HUB_CODE
from tokspec.errors import InputError, reported_as
from tokspec.folders import MODULES
from tokspec.formats.huggingface.auto_tokenizer import quiet_transformers

LEAVE_OUT_CORPUS = "Leave out --corpus, and train the resized model on its own task."
_LONGEST_INPUT = 512


class Task(Enum):
    CAUSAL_LM = auto()
    MASKED_LM = auto()
    SEQ2SEQ_LM = auto()
    SENTENCE_EMBEDDING = auto()
    SEQUENCE_CLASSIFICATION = auto()
    TOKEN_CLASSIFICATION = auto()
    QUESTION_ANSWERING = auto()
    HIDDEN_STATES = auto()  # No head, or any other.


_TASKS_BY_SUFFIX = {
    "ForSequenceClassification": Task.SEQUENCE_CLASSIFICATION,
    "ForTokenClassification": Task.TOKEN_CLASSIFICATION,
    "ForQuestionAnswering": Task.QUESTION_ANSWERING,
}


class ModelKind:
    """A checkpoint's class in transformers, and its task. Refuses one that cannot run on text."""

    def __init__(self, source: Checkpoint) -> None:
        self.name, self.folder = source.name, source.folder
        family = source.config.get("model_type")
        masked = modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES.get(family)
        causal = modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(family)
        bare = modeling_auto.MODEL_MAPPING_NAMES.get(family)
        name = (source.config.get("architectures") or [masked or causal or bare or family])[0]
        self._class: Any = getattr(transformers, str(name), None)
        if self._class is None or self._class.main_input_name != "input_ids":
            raise InputError(
                f"{source.name}: is a {name}, and rows can be trained only in the text models "
                "that transformers has.",
                LEAVE_OUT_CORPUS,
            )
        with quiet_transformers():
            config = self._class.config_class.from_pretrained(source.folder)
        # XLNet, and an encoder that only has a causal head, see the tokens that follow.
        is_encoder = config.is_encoder_decoder or family == "xlnet"
        is_decoder = getattr(config, "is_decoder", False) or not masked
        has_decoder = bool(causal) or self._class.can_generate()
        self.is_causal = has_decoder and is_decoder and not is_encoder
        self.task = self._task(config, masked)
        self.reads_pairs = _reads_pairs(self.task, config)
        if self.task is Task.MASKED_LM:
            self._class = getattr(transformers, masked)
        positions = getattr(config.get_text_config(), "max_position_embeddings", None) or 0
        # RoBERTa's positions start at 2. XLNet has no limit, and says -1.
        self.longest_input = (positions if 0 < positions < _LONGEST_INPUT else _LONGEST_INPUT) - 2

    def _task(self, config: Any, masked_class: str | None) -> Task:
        name = self._class.__name__
        if has_pooling(self.folder):  # Its config may still name the head of its pretraining.
            return Task.SENTENCE_EMBEDDING
        for suffix, task in _TASKS_BY_SUFFIX.items():
            if name.endswith(suffix):
                return task
        if (self.folder / MODULES).is_file():
            return Task.HIDDEN_STATES
        if config.is_encoder_decoder:
            return Task.SEQ2SEQ_LM if self._class.can_generate() else Task.HIDDEN_STATES
        if masked_class and name.endswith("ForPreTraining"):
            with torch.device("meta"):  # ELECTRA's has no language head.
                has_head = self._class(config).get_output_embeddings() is not None
            return Task.MASKED_LM if has_head else Task.HIDDEN_STATES
        if name == masked_class:
            return Task.MASKED_LM
        is_language_model = self.is_causal and self._class.can_generate()
        return Task.CAUSAL_LM if is_language_model else Task.HIDDEN_STATES

    def load(self, folder: Path, device: torch.device, dtype: torch.dtype) -> torch.nn.Module:
        """Load the part of the model that the task runs, with every weight frozen."""
        options = {"dtype": dtype, "output_loading_info": True, **WITHOUT_HUB_CODE}
        with reported_as(f"{self.name}: transformers cannot load this model"), quiet_transformers():
            whole, report = self._class.from_pretrained(folder, **options)
        module, missing = whole, set(report["missing_keys"])
        if self.task in (Task.SENTENCE_EMBEDDING, Task.HIDDEN_STATES):
            module = _text_encoder(whole)
            used = {id(p) for name, p in module.named_parameters() if "pooler" not in name}
            missing &= {name for name, p in whole.named_parameters() if id(p) in used}
        if missing:
            raise InputError(
                f"{self.name}: is not a whole {self._class.__name__}: it lacks {min(missing)}.",
                LEAVE_OUT_CORPUS,
            )
        return module.eval().requires_grad_(False).to(device)


def _reads_pairs(task: Task, config: Any) -> bool:
    """A config does not say. A cross-encoder gives one score, or the labels of entailment."""
    if task is not Task.SEQUENCE_CLASSIFICATION:
        return task is Task.QUESTION_ANSWERING
    return config.num_labels == 1 or "entail" in str(config.id2label).lower()


def _text_encoder(model: Any) -> torch.nn.Module:
    if model.config.is_encoder_decoder:
        return model.get_encoder()
    return getattr(model, "text_model", model.base_model)  # CLIP has an image encoder too.


def pad_batch(rows: list[list[int]], filler: int, device: torch.device) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows], device=device)
