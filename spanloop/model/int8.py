"""A twin of an encoder that multiplies in 8-bit integers, for prediction on a CPU.

Nearly all of an encoder's time goes into its linear layers, so only those change, whatever the architecture.
Each output's weights and each subword's inputs are rounded on a scale of their own, so that no text affects
how another is rounded.

Shapes: N subwords, I inputs, O outputs.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import TypeVar

import torch
from torch import Tensor, nn

Encoder = TypeVar("Encoder", bound=nn.Module)

LARGEST_INPUT = 127
# Processors without VNNI add pairs of products in 16 bits, which larger weights overflow too often.
LARGEST_WEIGHT = 110
# In a smaller layer, rounding takes longer than it saves.
FEWEST_WEIGHTS = 128 * 128
# Of the trial's results, as a share of how much they vary.
MOST_ERROR = 0.1
# oneDNN compiles a kernel for each number of rows that it meets.
ROWS_AT_ONCE = 16
_TINY = 1e-12


class Int8Linear:
    """Computes nearly what a linear layer would, for inputs like the `usual` ones, (N, I)."""

    def __init__(self, layer: nn.Linear, usual: Tensor) -> None:
        weight = layer.weight.detach()  # (O, I)
        self._bias = weight.new_zeros(len(weight)) if layer.bias is None else layer.bias.detach()
        # A few features of a hidden state are huge for every subword, and would leave the others only a few
        # of the 255 steps: RoBERTa loses points of F1 by that. So their mean moves into the bias, and half
        # their spread into the weights. A feed-forward block's wide inside is too sparse to judge by a trial.
        self._evening: tuple[Tensor, Tensor] | None = None
        if layer.in_features <= layer.out_features:
            spread, mean = torch.std_mean(usual, 0, correction=0)  # (I,) each
            sizes = weight.square().mean(0).sqrt() + _TINY  # (I,)
            scale = (spread.clamp(min=spread.median() + _TINY) / sizes).sqrt()
            self._evening = -mean / scale, 1 / scale
            self._bias, weight = self._bias + weight @ mean, weight * scale
        self._steps = torch.maximum(weight.amax(1), -weight.amin(1)) / LARGEST_WEIGHT + _TINY  # (O,)
        rounded = (weight / self._steps[:, None]).round_()
        self._sums = rounded.sum(1) * self._steps  # (O,)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])  # (N, I)
        if self._evening:
            rows = torch.addcmul(self._evening[0], rows, self._evening[1])
        low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)  # (N, 1) each
        middle, step = (high + low) / 2, (high - low) / (2 * LARGEST_INPUT) + _TINY
        rounded = torch.empty(len(rows) + -len(rows) % ROWS_AT_ONCE, rows.shape[1], dtype=torch.int8)
        rounded[: len(rows)] = (rows - middle).mul_(1 / step).round_()
        outputs = self._multiply(rounded)[: len(rows)]  # (N, O)
        torch.addcmul(self._bias, outputs, step, out=outputs).addcmul_(middle, self._sums)
        return outputs.view(*inputs.shape[:-1], len(self._bias))

    def _multiply(self, rounded: Tensor) -> Tensor:
        # The quick kernels want unsigned bytes, with 128 for zero. Casting floats straight to those is slow.
        unsigned = rounded.view(torch.uint8).bitwise_xor_(128)
        no_more: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")  # no bias or activation
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self._packed, self._steps, self._zeros, *no_more
        )
        return product


def int8_twin(encoder: Encoder, trial: Callable[[Encoder], Tensor]) -> Encoder | None:
    """None if the encoder doesn't bear rounding. `trial` has an encoder read some text, and gives (N, ...).

    The twin shares all other weights with the encoder, and is of no use once that is trained further.
    """
    twin = deepcopy(encoder, {id(tensor): tensor for tensor in (*encoder.parameters(), *encoder.buffers())})
    usual: dict[nn.Linear, list[Tensor]] = defaultdict(list)
    hooks = [
        layer.register_forward_pre_hook(lambda layer, given: usual[layer].append(given[0].flatten(0, -2)))
        for layer in twin.modules()
        if type(layer) is nn.Linear and layer.weight.numel() >= FEWEST_WEIGHTS
    ]
    exact = trial(twin)
    for hook in hooks:
        hook.remove()
    for layer, inputs in usual.items():
        vars(layer)["forward"] = Int8Linear(layer, torch.cat(inputs))
    error, variation = torch.dist(trial(twin), exact), torch.dist(exact, exact.mean(0))
    return twin if usual and error <= MOST_ERROR * variation else None
