"""The speaker encoder's weights, read from torch's old file format without torch."""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np


class _Layout(pickle.Unpickler):
    """Reads each tensor as its storage's key, its offset and its shape. It runs no other code."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            ("collections", "OrderedDict"): OrderedDict,
            ("torch._utils", "_rebuild_tensor_v2"): lambda *tensor: tensor[:3],
            ("torch", "FloatStorage"): None,
        }
        return allowed[module, name]

    def persistent_load(self, storage: Any) -> Any:
        return storage[2]


def convert(checkpoint: Path, target: Path) -> None:
    with checkpoint.open("rb") as file:
        *_, layout, keys = (_Layout(file).load() for _ in range(5))
        storages = {}
        for key in keys:
            length = int.from_bytes(file.read(8), "little")
            storages[key] = np.frombuffer(file.read(4 * length), "<f4")
    weights: dict[str, Any] = {
        name: storages[key][offset : offset + np.prod(shape)].reshape(shape)
        for name, (key, offset, shape) in layout["model_state"].items()
    }
    np.savez(target / "weights.npz", **weights)
