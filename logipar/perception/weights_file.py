"""Reading the weights that a model's folder holds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from logipar.errors import InputError


def read_arrays(path: Path, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
    """The file must hold just these arrays, all finite and in float32."""
    try:
        arrays = load_file(path)
    except (OSError, SafetensorError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Restore it.") from None
    is_sound = all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values())
    if not is_sound or {name: array.shape for name, array in arrays.items()} != shapes:
        raise InputError(f"{path} is damaged, or another model's. Restore it.")
    return arrays
