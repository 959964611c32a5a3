import pytest
from click.testing import CliRunner

from spanloop.cli import main
from spanloop.store import labels, projects
from tests.curating.checking import finals
from tests.projects import ask, make_project, plain_texts


@pytest.mark.parametrize("database_url", [None])
def test_labels_are_changed_and_nothing_is_deleted_unasked(site):
    project = make_project(site, [{"id": n, "text": text} for n, text in enumerate(plain_texts(3))])
    settings = {"SPANLOOP_HOME": str(site.settings.home)}

    def run(name, *options):
        return CliRunner(env=settings).invoke(main, [name, project.name, *options])

    run("label", "LOC", "--rename", "Place")
    run("label", "PER", "--merge-into", "Place")
    assert list(ask(site, labels.load, project.id).ids) == ["Place"]

    assert "3 documents" in run("delete", "--everything").stderr
    assert run("delete", "--search", " ", "--yes").exit_code == 1
    assert run("delete", "--id", "1", "--yes").stdout == "Deleted 1 document.\n"
    assert len(finals(site, project)) == 2
    run("delete", "--everything", "--yes")
    assert ask(site, projects.listing) == []
