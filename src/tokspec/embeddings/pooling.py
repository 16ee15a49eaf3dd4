"""The modules with which sentence-transformers makes one vector of a text's hidden states.

They are read here because loading a model in that library can import code that its folder names.
"""

import json
from pathlib import Path

import torch

from tokspec.embeddings.checkpoint import load_tensors
from tokspec.folders import MODULES
from tokspec.formats.reading import damage_in, read_object
from tokspec.pipeline.hf import Json

# Older configs have a flag for each mode. Their vectors are joined in this order.
_MODES_BY_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


def has_pooling(folder: Path) -> bool:
    """Tell whether a model pools its hidden states, with only modules that are known here."""
    kinds = [kind for kind, _ in _modules(folder)]
    return kinds[:2] == ["Transformer", "Pooling"] and {*kinds[2:]} <= {"Dense", "Normalize"}


def _modules(folder: Path) -> list[tuple[str, Path]]:
    if not (folder / MODULES).is_file():
        return []
    with damage_in(folder / MODULES):
        entries = json.loads((folder / MODULES).read_bytes())
        return [(entry["type"].rpartition(".")[2], folder / entry["path"]) for entry in entries]


class Pooling(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        _, (_, pooling), *others = _modules(folder)
        self._modes = _modes(read_object(pooling / "config.json"))
        layers = (_Dense(path) if kind == "Dense" else _Normalize() for kind, path in others)
        self.layers = torch.nn.Sequential(*layers).requires_grad_(False)

    def forward(self, states: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        """Pool a batch that is padded on the right."""
        return self.layers(torch.cat([_pool(mode, states, attended) for mode in self._modes], 1))


def _modes(config: Json) -> list[str]:
    flagged = [mode for flag, mode in _MODES_BY_FLAG.items() if config.get(flag)]
    modes = config.get("pooling_mode") or flagged or "mean"
    return [modes] if isinstance(modes, str) else modes


def _pool(mode: str, states: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
    weights = attended[:, :, None].to(states.dtype)
    match mode:
        case "cls":
            return states[:, 0]
        case "lasttoken":
            return states[range(len(states)), attended.sum(1) - 1]
        case "max":
            return states.masked_fill(weights == 0, -torch.inf).amax(1)
        case "mean":
            return (states * weights).sum(1) / weights.sum(1)
        case "mean_sqrt_len_tokens":
            return (states * weights).sum(1) / weights.sum(1).sqrt()
        case "weightedmean":
            weights = weights * weights.cumsum(1)
            return (states * weights).sum(1) / weights.sum(1)
    raise ValueError(f"its pooling_mode {mode!r} is unknown")


class _Dense(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = read_object(folder / "config.json")
        sizes = config["in_features"], config["out_features"]
        self.linear = torch.nn.Linear(*sizes, bias=config.get("bias", True))
        activation = config.get("activation_function", "Tanh").rpartition(".")[2]
        self.activation = getattr(torch.nn, activation)()
        self.residual = None
        if config.get("use_residual"):
            is_square = sizes[0] == sizes[1]
            self.residual = (
                torch.nn.Identity() if is_square else torch.nn.Linear(*sizes, bias=False)
            )
        weights = folder / "model.safetensors"
        tensors, _ = load_tensors(weights if weights.is_file() else folder / "pytorch_model.bin")
        self.load_state_dict(tensors)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        output = self.activation(self.linear(vectors))
        return output if self.residual is None else output + self.residual(vectors)


class _Normalize(torch.nn.Module):
    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(vectors)
