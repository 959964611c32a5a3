"""Test F1 after 50, 200 and 1,000 sentences, beside spaCy and transformers' token classifier.

python -m bench.accuracy CORPORA [--encoder NAME] [--only SYSTEM]
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

import click

from bench import corpora, results
from bench.results import kept, table
from bench.transformers_peer import StartAndEndFlags, TokenClassifier
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import SMALL
from spanloop.model.rounds import train_anew
from spanloop.spans import Example

SIZES = (50, 200, 1_000)
SYSTEMS = ("ours", "token classifier", "spaCy", "plain recipe")
SMALL_RATE = 2e-4
PLAIN_CORPUS, PLAIN_ENCODER, PLAIN_RATE = "mit-restaurant", "facebook/bart-base", 1e-4


def measure(
    system: str, encoder: str, rate: float, examples: Sequence[Example], test: Sequence[Example]
) -> float:
    labels = corpora.labels_of(examples)
    if system == "ours":
        model = BoundaryModel.from_encoder(encoder, labels)
        train_anew(model, examples, seconds=1e9, on_progress=lambda _: None)
        return corpora.model_f1(model, test)
    if system == "spaCy":
        from bench.spacy_peer import PASSES, Recogniser

        recogniser = Recogniser(labels, seed=0)
        recogniser.train(examples, PASSES if len(examples) <= 500 else PASSES // 2)
        return recogniser.f1(test)
    kind = TokenClassifier
    if system == "plain recipe":
        kind, encoder, rate = StartAndEndFlags, PLAIN_ENCODER, PLAIN_RATE
    peer = kind(encoder, labels, seed=0)
    peer.train(encoder, rate, examples)
    return corpora.f1_of(test, peer.predict(test))


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.option("--encoder", default=SMALL, help="For our model and the token classifier.")
@click.option(
    "--rate", default=SMALL_RATE, help="The token classifier's learning rate. Lower it for a larger encoder."
)
@click.option("--only", type=click.Choice(SYSTEMS), multiple=True)
@results.option
def main(folder: Path, encoder: str, rate: float, only: Sequence[str], results: Path) -> None:
    rows = []
    for name in corpora.LOOP_CORPORA:
        pool, test = corpora.pool(folder, name, seed=0), corpora.read(folder, name, "test")
        cells = {system: [] for system in only or SYSTEMS}
        for system, size in product(cells, SIZES):
            if system != "plain recipe" or name == PLAIN_CORPUS:
                on = Path(encoder).name if system in SYSTEMS[:2] else "own"
                run = partial(measure, system, encoder, rate, pool[:size], test)
                cells[system].append(
                    f"{100 * kept(results, f'accuracy-{name}-{system}-{on}-{size}', run):.1f}"
                )
        rows.append([name, *map(" / ".join, cells.values())])
    click.echo(table(["corpus", *(only or SYSTEMS)], rows))


if __name__ == "__main__":
    main()
