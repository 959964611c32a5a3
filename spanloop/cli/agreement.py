from collections.abc import Iterator

import click

from spanloop import agreement
from spanloop.agreement import Figures, Report
from spanloop.cli.terminal import progress
from spanloop.site import open_site
from spanloop.store import projects
from spanloop.wording import counted


@click.command("agreement")
@click.argument("project_name", metavar="PROJECT")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with F1 from 0 to 1.")
def command(project_name: str, as_json: bool) -> None:
    """Show span F1 and Cohen's kappa for each pair of people and each label, and each person's pace."""
    with open_site().database.read() as connection, progress("Comparing") as show:
        report = agreement.report(connection, projects.by_name(connection, project_name).id, on_progress=show)
    click.echo(report.model_dump_json(indent=2) if as_json else "\n".join(_lines(report)))


def _lines(report: Report) -> Iterator[str]:
    if not report.pairs:
        yield "No document has been read by two people yet. Set an overlap on the project's Team page.\n"
    for pair in report.pairs:
        yield f"{' and '.join(pair.people)}, on {counted(pair.documents, 'document')}:"
        yield "     F1   kappa  shared  differ  label"
        rows: list[tuple[str, Figures]] = [*pair.labels.items(), ("all labels", pair)]
        for name, row in rows:
            differ = row.only_first + row.only_second
            yield f"{_cell(row.f1, 7, 100)}{_cell(row.kappa, 8, digits=2)}{row.shared:8,}{differ:8,}  {name}"
        yield ""
    yield "reviewed  seconds each  F1 with final  on documents  person"
    for person in report.people:
        pace, final = _cell(person.seconds_per_document, 14), person.with_final
        yield f"{person.reviewed:8,}{pace}{_cell(final.f1, 15, 100)}{final.documents:14,}  {person.name}"
    if report.unsettled:
        yield f"F1 with final leaves out {counted(report.unsettled, 'document')} not yet settled."


def _cell(value: float | None, width: int, scale: int = 1, digits: int = 1) -> str:
    return ("–" if value is None else f"{scale * value:.{digits}f}").rjust(width)
