"""Choose where a model runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tokspec.errors import InputError, reported_as

_FIRST_CUDA_WITH_BFLOAT16 = (8, 0)


def choose_device(name: str | None) -> torch.device:
    """Check a device's name. With none, take a GPU if there is one."""
    if name is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    fix = "Name one that this PyTorch has, such as --device cpu, cuda, cuda:1 or mps."
    with reported_as(f"the device {name!r} cannot be used", fix):
        torch.zeros(1, device=name).item()
    return torch.device(name)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Choose bfloat16 if the hardware supports it. Elsewhere it is far slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.get_device_capability(device) >= _FIRST_CUDA_WITH_BFLOAT16
    elif device.type == "cpu":
        is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    else:
        is_native = False
    return torch.bfloat16 if is_native else torch.float32


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    """Report a GPU that is full, or lacks a driver or an operator. No one type covers those."""
    if device.type == "cpu":
        yield
        return
    fix = "Use --device cpu, or a GPU with enough free memory."
    with reported_as(f"the model cannot run on {device}", fix):
        try:
            yield
        except InputError as error:
            # A step inside may have blamed the model for a lack of memory.
            if error.__cause__ and "out of memory" in str(error.__cause__):
                raise error.__cause__ from None
            raise
