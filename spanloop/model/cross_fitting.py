"""Models that between them can predict every example without having been trained on it."""

from collections.abc import Callable, Iterator, Sequence

from spanloop.model.boundary import BoundaryModel
from spanloop.model.training import train
from spanloop.spans import Example
from spanloop.text import fingerprint


def cross_fit(
    encoder: str,
    labels: Sequence[str],
    examples: Sequence[Example],
    *,
    folds: int,
    seconds: float,
    on_progress: Callable[[float], None],
    thorough: bool = False,
    passes: float | None = None,
) -> Iterator[tuple[BoundaryModel, list[int]]]:
    """For each fold, a model trained on the other folds, and the positions of the fold's examples.

    Equal texts share a fold. `seconds` is for each model, and progress is over them all.
    """
    prints = [fingerprint(example.text) for example in examples]
    fold_of = {text: rank % folds for rank, text in enumerate(sorted(set(prints)))}
    folds = min(folds, len(fold_of))
    for fold in range(folds):

        def report(share: float, done: int = fold) -> None:
            on_progress((done + share) / folds)

        model = BoundaryModel.from_encoder(encoder, labels)
        others = [example for example, text in zip(examples, prints, strict=True) if fold_of[text] != fold]
        train(model, others, seconds=seconds, on_progress=report, seed=fold, thorough=thorough, passes=passes)
        yield model, [position for position, text in enumerate(prints) if fold_of[text] == fold]
