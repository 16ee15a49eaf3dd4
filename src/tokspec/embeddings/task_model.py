"""Run a model on aligned text, so that its outputs under two tokenizers can be compared."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from tokspec.embeddings.alignment import Tokenized
from tokspec.embeddings.pooling import Pooling
from tokspec.embeddings.tasks import ModelKind, Task, pad_batch


class Outputs(NamedTuple):
    """Matrices with a row for each text or span, whichever tokenizer was used."""

    result: torch.Tensor  # What the model is used for: its embeddings, logits or states.
    states: torch.Tensor  # The hidden states, for each layer of the encoder.
    next_token_logits: torch.Tensor | None = None  # A decoder's.


class TaskModel:
    def __init__(self, module: Any, kind: ModelKind) -> None:
        self._module, self._kind, self._device = module, kind, module.device
        config = module.config.get_text_config()
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = 0  # A classifier on a decoder finds each text's end by it.
        self._pad = config.pad_token_id
        self._has_types = getattr(config, "type_vocab_size", 0) > 1
        if kind.task is Task.SENTENCE_EMBEDDING:
            self._pooling = Pooling(kind.folder).to(self._device)

    def outputs(self, batch: Sequence[Tokenized], decoder_ids: list[list[int]]) -> Outputs:
        """Run a batch. Only a model that writes text reads `decoder_ids`."""
        task, encodings = self._kind.task, [each.encoding for each in batch]
        attended = pad_batch([each.attention_mask for each in encodings], 0, self._device)
        inputs = {"input_ids": pad_batch([each.ids for each in encodings], self._pad, self._device)}
        if self._has_types:
            inputs["token_type_ids"] = pad_batch([e.type_ids for e in encodings], 0, self._device)
        if task is Task.SEQ2SEQ_LM:
            start = self._module.generation_config.decoder_start_token_id or 0
            inputs["decoder_input_ids"] = pad_batch(
                [[start, *i] for i in decoder_ids], 0, self._device
            )
        output = self._module(**inputs, attention_mask=attended, output_hidden_states=True)
        layers = output.get("encoder_hidden_states") or output.hidden_states
        spans = _Spans(batch, self._device)
        reduce = spans.last if self._kind.is_causal else spans.mean
        states = torch.stack([reduce(layer.float()) for layer in layers[1:]])
        match task:
            case Task.SENTENCE_EMBEDDING:
                return Outputs(self._pooling(output.last_hidden_state.float(), attended), states)
            case Task.SEQUENCE_CLASSIFICATION:
                return Outputs(output.logits.float(), states)
            case Task.TOKEN_CLASSIFICATION:  # A word's label is that of its first token.
                return Outputs(spans.first(output.logits).float(), states)
            case Task.QUESTION_ANSWERING:
                ends = [spans.first(output.start_logits), spans.last(output.end_logits)]
                return Outputs(torch.stack(ends, 1).float(), states)
            case Task.SEQ2SEQ_LM:
                is_read = pad_batch(
                    [[1] * (len(i) + 1) for i in decoder_ids], 0, self._device
                ).bool()
                written = output.decoder_hidden_states[-1][is_read].float()
                return Outputs(written, states, output.logits[is_read])
        return Outputs(states[-1], states)


class _Spans:
    """Reduce a value for each token of a batch to a value for each span."""

    def __init__(self, batch: Sequence[Tokenized], device: torch.device) -> None:
        spans = [(row, s.start, s.stop) for row, each in enumerate(batch) for s in each.spans]
        self._rows, self._starts, self._stops = torch.tensor(spans, device=device).T

    def first(self, values: torch.Tensor) -> torch.Tensor:
        return values[self._rows, self._starts]

    def last(self, values: torch.Tensor) -> torch.Tensor:
        return values[self._rows, self._stops - 1]

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        sums = values.cumsum(1)
        totals = self.last(sums) - self.first(sums) + self.first(values)
        return totals / (self._stops - self._starts)[:, None]
