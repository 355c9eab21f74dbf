"""Reduce PyTorch's tensors with what its own pickling drops: gradients and shared memory."""

from __future__ import annotations

import operator
from typing import Any, NoReturn

NO_GRAPH = "The copy of a tensor lacks the graph by which an earlier cell computed it."


def reduce_tensor(tensor: Any) -> Any:
    reduction = tensor.__reduce_ex__(5)
    if tensor.grad_fn is not None:
        return _as_computed, reduction[:2]
    return *reduction[:2], tensor.grad, None, None, _set_grad


def reduce_storage(storage: Any, earlier: dict[object, Any]) -> Any:
    """Each view wraps its memory anew, which pickle would then take for another."""
    first = earlier.setdefault((storage._cdata, storage.dtype), storage)
    return NotImplemented if first is storage else (operator.getitem, ([first], 0))


def _set_grad(tensor: Any, grad: Any) -> None:
    tensor.grad = grad


def _as_computed(rebuild: Any, arguments: tuple[Any, ...]) -> Any:
    """No graph can be pickled. One step stands for it, and no gradient gets past that."""
    (start := rebuild(*arguments)).register_hook(_stop)
    return start.clone()


def _stop(gradient: Any) -> NoReturn:
    raise RuntimeError(NO_GRAPH)
