"""A causal or masked language model, loaded in transformers, and its loss on windows of ids."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from transformers.models.auto import modeling_auto

from tokspec.embeddings.checkpoint import Checkpoint
from tokspec.errors import InputError, reported_as
from tokspec.formats.huggingface.auto_tokenizer import quiet_transformers
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.post_processor import Frame

_IGNORED = -100
_MASKED_PART = 0.15
_LONGEST_INPUT = 512
_ONLY_LANGUAGE_MODELS = "Leave out --corpus, and train the resized model on its own task."


class Score(NamedTuple):
    loss: float  # In nats, the mean over the predicted tokens.
    tokens: int
    bits_per_byte: float


def is_masked_model(source: Checkpoint, tokenizer: Bundle) -> bool:
    """Tell a masked language model from a causal one, and refuse any other kind."""
    family = source.config.get("model_type")
    masked = modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES.get(family)
    causal = modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(family)
    name = (source.config.get("architectures") or [masked or causal or family])[0]
    if not source.config.get("is_encoder_decoder"):
        if masked and (name == masked or name.endswith("ForPreTraining")):
            if "mask_token" not in tokenizer.roles:
                raise InputError(f"{tokenizer.name}: has no mask_token, which {name} needs.")
            return True
        # XLNet, and an encoder that only has a causal head, see the token that is to be predicted.
        looks_ahead = family == "xlnet" or (masked and not source.config.get("is_decoder"))
        if causal and name == causal and not looks_ahead:
            return False
    raise InputError(
        f"{source.name}: is a {name}, and rows can be trained only in the causal and masked "
        "language models that transformers has.",
        _ONLY_LANGUAGE_MODELS,
    )


class LanguageModel:
    def __init__(
        self,
        folder: Path,
        tokenizer: Bundle,
        is_masked: bool,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self.tokenizer = tokenizer
        self.is_masked = is_masked
        self.device = device
        self.module = _load_module(folder, is_masked, dtype).to(device)
        self._before, after = Frame.of(tokenizer)
        self._after = after if is_masked else []
        positions = getattr(self.module.config, "max_position_embeddings", None) or _LONGEST_INPUT
        # RoBERTa's positions start at 2.
        self.longest_window = min(positions, _LONGEST_INPUT) - len(self._before + self._after) - 2

    @property
    def tables(self) -> dict[str, torch.nn.Parameter]:
        """Name the input embeddings, the head and its bias. Tied ones are listed once."""
        head = self.module.get_output_embeddings()
        wanted = [self.module.get_input_embeddings().weight]
        wanted += [getattr(head, "weight", None), getattr(head, "bias", None)]
        return {
            name: parameter
            for name, parameter in self.module.named_parameters()
            if any(parameter is table for table in wanted)
        }

    def losses(
        self, windows: Sequence[list[int]], chance: random.Random
    ) -> tuple[torch.Tensor, int]:
        """Return each window's summed loss, and the number of tokens that were predicted."""
        examples = [self._example(window, chance) for window in windows]
        inputs = self._padded([ids for ids, _ in examples], 0)
        targets = self._padded([labels for _, labels in examples], _IGNORED)
        attended = self._padded([[1] * len(ids) for ids, _ in examples], 0)
        logits = self.module(input_ids=inputs, attention_mask=attended).logits
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), targets.flatten(), reduction="none"
        )
        return losses.view_as(targets).sum(1), int((targets != _IGNORED).sum())

    @torch.no_grad()
    def score(self, texts: list[str]) -> Score:
        """Measure the loss on texts. For one tokenizer, the same tokens are masked each time."""
        chance = random.Random(0)
        total, predicted, tokens = 0.0, 0, 0
        for encoding in self.tokenizer.backend.encode_batch_fast(texts, add_special_tokens=False):
            ids = encoding.ids
            tokens += len(ids)
            for start in range(0, len(ids), self.longest_window):
                window = self._first_context() + ids[start : start + self.longest_window]
                losses, count = self.losses([window], chance)
                total += losses.item()
                predicted += count
        loss = total / max(1, predicted)
        text_bytes = sum(len(text.encode()) for text in texts)
        return Score(loss, tokens, loss * tokens / math.log(2) / text_bytes)

    def write_windows(
        self, count: int, length: int, avoided: list[int], seed: int
    ) -> list[list[int]]:
        """Sample text from a causal model, with none of the `avoided` ids in it."""
        start = self._before + self._first_context()
        if self.is_masked or not start:
            return []
        gpus = [self.device] if self.device.type == "cuda" else []
        prompts = self._padded([start] * count, 0)
        settings = {"do_sample": True, "max_new_tokens": length, "min_new_tokens": length}
        with torch.random.fork_rng(gpus), quiet_transformers():
            torch.manual_seed(seed)
            config = transformers.GenerationConfig(
                **settings, suppress_tokens=avoided, pad_token_id=0
            )
            self.module.generation_config = config
            ids = self.module.generate(prompts, attention_mask=torch.ones_like(prompts))
        return ids[:, len(start) :].tolist()

    def _first_context(self) -> list[int]:
        """Return a token from which a causal model predicts a text's first, if it needs one."""
        roles = self.tokenizer.roles
        token = roles.get("bos_token") or roles.get("eos_token")
        if self.is_masked or self._before or not token:
            return []
        return [self.tokenizer.backend.token_to_id(token)]

    def _example(self, window: list[int], chance: random.Random) -> tuple[list[int], list[int]]:
        """Return the model's input for a window, and the target at each position."""
        ids = [*self._before, *window, *self._after]
        if not self.is_masked:
            return ids, [*ids[1:], _IGNORED]
        mask = self.tokenizer.backend.token_to_id(self.tokenizer.roles["mask_token"])
        targets = [_IGNORED] * len(ids)
        positions = range(len(self._before), len(self._before) + len(window))
        for position in chance.sample(positions, math.ceil(len(window) * _MASKED_PART)):
            targets[position], ids[position] = ids[position], mask
        return ids, targets

    def _padded(self, rows: list[list[int]], filler: int) -> torch.Tensor:
        width = max(map(len, rows))
        padded = [row + [filler] * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self.device)


def _load_module(folder: Path, is_masked: bool, dtype: torch.dtype) -> torch.nn.Module:
    kind = transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM
    # On short windows, plain attention has the faster backward pass.
    options = {"dtype": dtype, "attn_implementation": "eager", "output_loading_info": True}
    with reported_as(f"{folder}: transformers cannot load this model"), quiet_transformers():
        module, report = kind.from_pretrained(folder, **options)
    if report["missing_keys"]:
        raise InputError(
            f"{folder}: is not a whole language model: it lacks {min(report['missing_keys'])}.",
            _ONLY_LANGUAGE_MODELS,
        )
    return module.eval().requires_grad_(False)
