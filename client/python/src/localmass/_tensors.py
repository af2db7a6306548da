"""Views the arrays of NumPy, JAX and PyTorch, and widens some elements at a time."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# In the type that it came in. Only as_doubles can read every such type.
Tensor: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.int64]

# NumPy has no such type, so this marks the bits.
_BFLOAT16 = np.dtype([("bfloat16", np.uint16)])


def is_torch_tensor(values: Any) -> bool:
    # Whoever has a tensor has imported PyTorch, and no one else pays for that.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


def as_tensor(name: str, values: Any) -> Tensor:
    """It shares the memory of `values` where it can."""
    try:
        array = _from_torch(values) if is_torch_tensor(values) else np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("give its real and imaginary parts apart")
        if array.dtype == _BFLOAT16 or np.can_cast(array.dtype, np.float64):
            return array
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} is not numbers: {error}") from None


def _from_torch(tensor: Any) -> Tensor:
    torch = sys.modules["torch"]
    tensor = tensor.detach().cpu()
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    if tensor.dtype == torch.bfloat16:
        bits: Tensor = tensor.resolve_neg().view(torch.int16).numpy()
        return bits.view(_BFLOAT16)
    if tensor.is_floating_point() and tensor.element_size() == 1:
        tensor = tensor.float()
    array: Tensor = tensor.numpy(force=True)
    return array


def as_numpy(tensor: Tensor) -> Tensor:
    """In a type that NumPy can compute with."""
    if tensor.dtype != _BFLOAT16:
        return tensor
    bits = tensor.view(np.uint16).astype(np.uint32)
    bits <<= np.uint32(16)
    return bits.view(np.float32)


def as_doubles(tensor: Tensor) -> NDArray[np.float64]:
    return as_numpy(tensor).astype(np.float64, copy=False)


def has_zero(tensor: Tensor) -> bool:
    # Shifting drops the sign.
    bits = tensor.view(np.uint16) << 1 if tensor.dtype == _BFLOAT16 else tensor
    return not bits.all()


def starts_of(sizes: Sequence[int]) -> Indices:
    """Where each block starts when they are laid end to end, and then the total."""
    return np.cumsum([0, *sizes], dtype=np.int64)


def runs_in(starts: Indices, indices: Indices) -> Iterator[tuple[int, slice, Indices]]:
    """Cuts `indices` where they pass from one block to another.

    For each run it gives the block, the run's place, and its offsets in the block.
    """
    first, last = starts.searchsorted([indices.min(), indices.max()], "right") - 1
    if first == last:
        yield int(first), slice(0, len(indices)), indices - starts[first]
        return
    blocks = starts.searchsorted(indices, "right") - 1
    edges = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(indices)]
    for begin, end in itertools.pairwise(edges):
        block = int(blocks[begin])
        yield block, slice(begin, end), indices[begin:end] - starts[block]


def as_slice(indices: Indices) -> slice | Indices:
    """NumPy copies a slice far more quickly."""
    if len(indices) and (len(indices) == 1 or (np.diff(indices) == 1).all()):
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return indices


class Column:
    """One parameter's value in each coordinate: some tensors, end to end."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self._tensors = tensors
        self._starts = starts_of([tensor.size for tensor in tensors])

    def take(self, indices: Indices) -> NDArray[np.float64]:
        values = np.empty(len(indices))
        for block, place, offsets in runs_in(self._starts, indices):
            tensor = self._tensors[block]
            # Reshaping would copy the whole of a transposed or broadcast tensor.
            flat = tensor.reshape(-1) if tensor.flags.c_contiguous else tensor.flat
            values[place] = as_numpy(flat[as_slice(offsets)])
        return values
