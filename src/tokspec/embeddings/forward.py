"""Run a model of any architecture on one text, without the images or sound that it may take."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

Outputs = dict[str, torch.Tensor]

_SOUND_SAMPLES, _SOUND_FRAMES = 16_000, 100  # A second.


@dataclass(frozen=True)
class Forward:
    """One way to call a model. Whatever is random in it is the same each time."""

    call: Callable[[Any, torch.Tensor], Any]

    @torch.no_grad()
    def __call__(self, model: Any, ids: list[int]) -> Outputs:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            return dict(_named_tensors("output", self.call(model, torch.tensor([ids]))))

    def attempt(self, model: Any, ids: list[int]) -> Outputs:
        """Return no outputs if the call fails, or if it gives NaN, which proves nothing."""
        with suppress(Exception):  # Each model has its own error for an input that it lacks.
            outputs = self(model, ids)
            return {} if any(each.isnan().any() for each in outputs.values()) else outputs
        return {}


def find_forward(model: Any, ids: list[int], vocab_size: int) -> Forward | None:
    """Find a way to run the whole model, or else the part of it that reads text."""
    parts = (
        partial(_text_of_part, name)
        for name, part in model.named_modules()
        if name and isinstance(part, PreTrainedModel)
        if getattr(part.config, "vocab_size", None) == vocab_size
    )
    calls: list[Any] = [_text, _text_features, _decoder, _sound, *parts]
    ways = map(Forward, calls)
    return next((way for way in ways if way.attempt(model, ids)), None)


def _text(model: Any, ids: torch.Tensor) -> Any:
    return model(input_ids=ids, attention_mask=torch.ones_like(ids), **_decoder_input(model, ids))


def _text_features(model: Any, ids: torch.Tensor) -> Any:
    """Run the text side of a model such as CLIP."""
    return model.get_text_features(input_ids=ids)


def _decoder(model: Any, ids: torch.Tensor) -> Any:
    """Run the decoder of a model such as Whisper, on random states of its encoder."""
    config = model.get_encoder().config
    states: Any = torch.randn(1, 4, config.hidden_size, dtype=model.dtype)
    return model(encoder_outputs=BaseModelOutput(states), decoder_input_ids=ids)


def _sound(model: Any, ids: torch.Tensor) -> Any:
    """Run a speech model on noise, as samples or as a spectrogram. A CTC model reads no text."""
    if model.main_input_name == "input_values":
        shape = [1, _SOUND_SAMPLES]
    else:
        shape = [1, _SOUND_FRAMES, model.config.encoder_config.num_mel_bins]
    return model(torch.randn(shape, dtype=model.dtype), **_decoder_input(model, ids))


def _decoder_input(model: Any, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    return {"decoder_input_ids": ids} if model.config.is_encoder_decoder else {}


def _text_of_part(name: str, model: Any, ids: torch.Tensor) -> Any:
    return _text(model.get_submodule(name), ids)


def _named_tensors(name: str, output: Any) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(output, Mapping):
        for key, value in output.items():
            yield from _named_tensors(key if name == "output" else f"{name}.{key}", value)
    elif isinstance(output, torch.Tensor) and output.is_floating_point() and output.numel():
        yield name, output
