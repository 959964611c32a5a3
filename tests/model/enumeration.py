"""Every labelling of a few words, listed one by one: the reference that the lattice is checked against."""

import torch

from spanloop.model.lattice import END, INSIDE, OUTSIDE, SINGLE, START, tag, tag_count


def labellings(words, labels, first=0):
    """Each set of disjoint spans, as a tuple of (first word, last word, label) in order."""
    if first >= words:
        return [()]
    return labellings(words, labels, first + 1) + [
        ((first, last, label), *rest)
        for last in range(first, words)
        for label in range(labels)
        for rest in labellings(words, labels, last + 1)
    ]


def tags_of(labelling, words):
    tags = [OUTSIDE] * words
    for first, last, label in labelling:
        roles = [SINGLE] if first == last else [START, *[INSIDE] * (last - first - 1), END]
        tags[first : last + 1] = [tag(label, role) for role in roles]
    return tags


def log_probabilities(scores):
    """From one text's (words, tags) scores: its labellings, their log-probabilities and the log-partition."""
    words, tags = scores.shape
    every = labellings(words, tags // 4)
    totals = scores[torch.arange(words), torch.tensor([tags_of(one, words) for one in every])].sum(1)
    return every, totals.log_softmax(0), totals.logsumexp(0)


def random_scores(seed, *shape, labels):
    generator = torch.Generator().manual_seed(seed)
    return 2 * torch.randn(*shape, tag_count(labels), generator=generator, dtype=torch.float64)
