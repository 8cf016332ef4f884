"""What runs the backbone's layers: OpenVINO on a CPU, and torch on a GPU."""

import ctypes
import sys
from pathlib import Path

from logipar.perception.people.backends.interface import Backend

_CUDA_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_CUDA_SUCCESS = 0


def open_backend(weights_file: Path, device: str, *, needs_float32: bool = False) -> Backend:
    """Otherwise its matrix products are in bfloat16, where the device has instructions for that."""
    if device != "cpu" and (device != "auto" or _has_gpu()):
        from logipar.nn.device import choose_device, has_bfloat16
        from logipar.perception.people.backends.with_torch import TorchBackend

        chosen = choose_device(device)
        if chosen.type == "cuda":
            return TorchBackend(weights_file, chosen, in_bfloat16=has_bfloat16(chosen) and not needs_float32)

    from logipar.perception.people.backends.with_openvino import OpenVinoBackend

    return OpenVinoBackend(weights_file, needs_float32=needs_float32)


def _has_gpu() -> bool:
    """Asked of the driver, since it takes seconds and hundreds of megabytes to ask torch."""
    try:
        driver = ctypes.CDLL(_CUDA_DRIVER)
    except OSError:
        return False
    return bool(driver.cuInit(0) == _CUDA_SUCCESS)
