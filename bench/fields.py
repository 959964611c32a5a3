"""Fields learnt from known values alone, through the commands that a user types.

python -m bench.fields CORPORA [NAME...], where CORPORA holds sroie/ and kleister-nda/.
"""

import json
import tempfile
from pathlib import Path

import click

from tests.installation import Installation

OPTIONS = {"sroie": [], "kleister-nda": ["--missing-absent"]}
COLUMNS = {
    "exact": "first answer",
    "in_shown": "within those shown",
    "alone": "given alone",
    "alone_exact": "right when alone",
    "f1": "F1",
}


def without_fifth(lines: list[str]) -> tuple[list[str], list[str]]:
    return [line for number, line in enumerate(lines, 1) if number % 5], lines[4::5]


def split(corpus: Path, dev: bool) -> tuple[list[str], list[str]]:
    """A corpus with no test file gives every fifth training document, and so does the rest for `dev`."""
    with (corpus / "train.jsonl").open() as file:
        train = list(file)
    if (corpus / "test.jsonl").exists():
        with (corpus / "test.jsonl").open() as file:
            test = list(file)
    else:
        train, test = without_fifth(train)
    return without_fifth(train) if dev else (train, test)


def measure(spanloop: Installation, corpus: Path, dev: bool, encoder: str | None) -> None:
    name, (train, test) = corpus.name, split(corpus, dev)
    click.echo(spanloop.run("import", name, "-", *OPTIONS[name], stdin="".join(train)).stdout)
    click.echo(spanloop.run("train", name, "--thorough", *(["--encoder", encoder] if encoder else [])).stdout)
    printed = spanloop.run("evaluate", name, "-", "--json", *OPTIONS[name], stdin="".join(test)).stdout
    (spanloop.folder / f"{name}.json").write_text(printed)
    report = json.loads(printed)["fields"]
    rows = {"values that occur in the text": report["found"], "all values": report["all"]}
    rows |= {f"`{field}`, all values": own["all"] for field, own in report["fields"].items()}
    click.echo(f"| {name}, {report['documents']} documents | answers | {' | '.join(COLUMNS.values())} |")
    click.echo("| --- " * (len(COLUMNS) + 2) + "|")
    for title, row in rows.items():
        cells = ("–" if row[key] is None else f"{100 * row[key]:.1f}" for key in COLUMNS)
        click.echo(f"| {title} | {row['answers']} | {' | '.join(cells)} |")
    for field, own in report["fields"].items():
        opinion = own["second_opinion"]
        click.echo(
            f"{field}: on {own['chosen_on']} cross-fitted documents, {100 * opinion['exact_with']:.1f} exact "
            f"with the second opinion and {100 * opinion['exact_without']:.1f} without."
        )


@click.command()
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(OPTIONS)))
@click.option("--encoder", help="In place of the one that --thorough chooses.")
@click.option("--seconds", type=float, help="Of learning in all. Cross-fitting takes two thirds.")
@click.option("--dev", is_flag=True, help="Measure on a part of the training data, for tuning.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True),
    help="A new folder for the projects and the full reports.",
)
def main(
    corpora: Path,
    names: tuple[str, ...],
    encoder: str | None,
    seconds: float | None,
    dev: bool,
    keep: str | None,
) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        spanloop = Installation(
            keep or temporary, **({"SPANLOOP_THOROUGH_SECONDS": str(seconds)} if seconds else {})
        )
        spanloop.folder.mkdir(exist_ok=True)
        for name in names or OPTIONS:
            measure(spanloop, corpora / name, dev, encoder)


if __name__ == "__main__":
    main()
