"""Training an encoder through small low-rank additions to its weights (LoRA).

The weights themselves need no gradient, no optimiser state and no cast at every step, which saves time and
most of the memory. The additions are folded in at the end, so a saved model has no trace of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

RANK = 32


class Adapter:
    """Computes what a linear layer would with `up @ down` added to its weight."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype, generator: torch.Generator) -> None:
        self._weight = layer.weight.detach().to(dtype)
        self._bias = None if layer.bias is None else layer.bias.detach().to(dtype)
        down = torch.randn(RANK, layer.in_features, generator=generator) / layer.in_features**0.5
        self.down = nn.Parameter(down.to(layer.weight.device))
        self.up = nn.Parameter(layer.weight.new_zeros(layer.out_features, RANK))

    def __call__(self, inputs: Tensor) -> Tensor:
        dtype = self._weight.dtype
        rows = inputs.flatten(0, -2).to(dtype)  # (subwords, in)
        outputs = nn.functional.linear(rows, self._weight, self._bias)  # (subwords, out)
        outputs.addmm_(rows @ self.down.to(dtype).T, self.up.to(dtype).T)
        return outputs.view(*inputs.shape[:-1], -1)


@contextmanager
def adapted(encoder: nn.Module, dtype: torch.dtype, seed: int) -> Iterator[list[Adapter]]:
    generator = torch.Generator().manual_seed(seed)
    layers = [module for module in encoder.modules() if isinstance(module, nn.Linear)]
    adapters = [Adapter(layer, dtype, generator) for layer in layers]
    for layer, adapter in zip(layers, adapters, strict=True):
        vars(layer)["forward"] = adapter
    try:
        yield adapters
    finally:
        for layer, adapter in zip(layers, adapters, strict=True):
            del vars(layer)["forward"]
            layer.weight.data.addmm_(adapter.up.data, adapter.down.data)
