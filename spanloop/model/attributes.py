"""A span's attributes, such as sentiment. Its score for a value is the mean of its words' scores.

Shapes: B texts, T words, V values of all attributes, N spans.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from spanloop.model.words import Indices
from spanloop.spans import Choice, Span

Attributes = Mapping[str, Sequence[str]]


def attribute_loss(
    attributes: Attributes,
    scores: Tensor,
    offsets: Sequence[Indices],
    known: Sequence[Mapping[Span, Mapping[str, str]]],
) -> Tensor:
    """Minus the log-probability of the known values. One that the model lacks counts as unknown."""
    given = [values for spans in known for values in spans.values()]
    if not attributes or not given:
        return scores.new_zeros(())
    is_known = [
        [values.get(name) == value for name, options in attributes.items() for value in options]
        for values in given
    ]
    log_probabilities = torch.cat(
        _distributions(attributes, scores, offsets, [list(each) for each in known]), 1
    )
    return -log_probabilities[torch.tensor(is_known, device=scores.device)].sum()


def choose_values(
    attributes: Attributes, scores: Tensor, offsets: Sequence[Indices], spans: Sequence[Sequence[Span]]
) -> tuple[list[dict[Span, dict[str, Choice]]], list[dict[Span, float]]]:
    """For each text's spans, the likeliest value of each attribute, and the entropy of their values."""
    choices: list[dict[Span, dict[str, Choice]]] = [{} for _ in spans]
    entropies: list[dict[Span, float]] = [{} for _ in spans]
    places = [(row, span) for row, of_text in enumerate(spans) for span in of_text]
    if attributes and places:
        distributions = _distributions(attributes, scores, offsets, spans)
        for (name, values), distribution in zip(attributes.items(), distributions, strict=True):
            probabilities = distribution.exp()
            columns = (*probabilities.max(1), torch.special.entr(probabilities).sum(1))
            for (row, span), confidence, value, entropy in zip(
                places, *(column.tolist() for column in columns), strict=True
            ):
                choices[row].setdefault(span, {})[name] = Choice(values[value], round(confidence, 4))
                entropies[row][span] = entropies[row].get(span, 0) + entropy
    return choices, entropies


def _distributions(
    attributes: Attributes, scores: Tensor, offsets: Sequence[Indices], spans: Sequence[Sequence[Span]]
) -> list[Tensor]:
    """From (B, T, V) word scores to log-probabilities, (N, values) for each attribute."""
    places = []
    for row, (words, of_text) in enumerate(zip(offsets, spans, strict=True)):
        starts, ends = np.array([span[:2] for span in of_text], np.int64).reshape(-1, 2).T
        first = words[:-1, 1].searchsorted(starts, "right")
        past = np.maximum(words[:, 0].searchsorted(ends), first + 1)
        places.append(np.stack([np.full_like(first, row), first, past]))
    rows, firsts, pasts = torch.from_numpy(np.concatenate(places, 1)).to(scores.device)
    sums = torch.nn.functional.pad(scores.double().cumsum(1), (0, 0, 1, 0))  # (B, T + 1, V)
    means = (sums[rows, pasts] - sums[rows, firsts]) / (pasts - firsts)[:, None]  # (N, V)
    return [part.log_softmax(1) for part in means.split_with_sizes([*map(len, attributes.values())], 1)]
