"""The docs match the product. Run this file as a module to rewrite their generated parts."""

import inspect
import re
import shlex
from pathlib import Path

import click
import pytest

from spanloop.cli import main
from spanloop.server.api.routing import ENDPOINTS
from spanloop.settings import Settings
from tests.travel import travel_records, unlabelled, write_jsonl

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def commands(group=main, path="spanloop"):
    parts = []
    context = click.Context(group)
    for name in group.list_commands(context):
        command, called = group.get_command(context, name), f"{path} {name}"
        if isinstance(command, click.Group):
            parts.append(commands(command, called))
        else:
            shown = click.Context(command, info_name=called, terminal_width=100, help_option_names=[])
            parts.append(f"### {called}\n\n```\n{command.get_help(shown)}\n```\n")
    return "\n".join(parts)


def endpoints():
    rows = ["| endpoint, below `/api` | role | what it does |", "| --- | --- | --- |"]
    for each in sorted(ENDPOINTS, key=lambda each: each.path):
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", each.path)
        rows.append(f"| `{each.method} {path}` | {each.role} | {inspect.getdoc(each.view)} |")
    return "\n".join(rows) + "\n"


def regenerated(text):
    makers = {"commands": commands, "endpoints": endpoints}
    return re.sub(
        r"(?s)(<!-- generated: (\w+) -->\n).*?(?=<!-- end -->)",
        lambda found: found[1] + makers[found[2]](),
        text,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text()
    assert text == regenerated(text), "Run: python -m tests.test_docs"
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_documented_settings_are_the_real_ones():
    documented = dict(
        re.findall(r"^\| `SPANLOOP_(\w+)` \| (.+?) \|", (ROOT / "docs/commands.md").read_text(), re.M)
    )
    assert documented.keys() == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        assert field.default is None or documented[name.upper()].strip("`") == str(field.default)


def test_the_readme_lists_every_page_and_its_commands_run(installation):
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []

    installation.environment["SPANLOOP_TRAIN_SECONDS"] = "1"
    write_jsonl(installation.folder / "reviewed.jsonl", travel_records(12))
    write_jsonl(installation.folder / "test.jsonl", travel_records(5, seed=1))
    write_jsonl(installation.folder / "unlabelled.jsonl", unlabelled(travel_records(5, seed=2)))
    for line in re.findall(r"^spanloop (.+)", readme, re.M):
        installation.run(*shlex.split(line))
    assert len((installation.folder / "labelled.jsonl").read_text().splitlines()) == 12
    assert len((installation.folder / "predicted.jsonl").read_text().splitlines()) == 5


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text()))
