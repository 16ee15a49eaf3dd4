"""Choose where a model runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tokspec.errors import Error, InputError, reason, reported_as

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
    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error, Error) else error
        # A step inside may have blamed the model for a lack of memory.
        is_reported = cause is not error and "out of memory" not in str(cause)
        if device.type == "cpu" or cause is None or is_reported:
            raise
        raise InputError(
            f"the model cannot run on {device}: {reason(cause)}.",
            "Use --device cpu, or a GPU with enough free memory.",
        ) from cause
