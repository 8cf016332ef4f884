"""Where torch runs, and with which random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from logipar.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise InputError(f"{name!r} is not a device. Give auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no GPU called {name}. Use --device cpu, or install a CUDA build of torch.")
    return torch.device(name)


def quick_arithmetic(device: torch.device, *, wanted: bool = True) -> torch.autocast:
    """bfloat16 where there are instructions for it, which halves a step. Elsewhere it would be far slower."""
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_it = hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16 if has_it else None, enabled=wanted and has_it)


@contextmanager
def memory_advice(mend: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(f"The GPU ran out of memory. {mend}") from None
    except RuntimeError as error:
        if "can't allocate memory" in str(error):  # on a CPU, torch has no type for it
            raise MemoryError from None
        raise


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for the block, and give the caller's random state back afterwards."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
