import json
from collections import Counter

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from spanloop import agreement, sharing
from spanloop.cli import main
from spanloop.concord import Concord
from spanloop.spans import Span
from spanloop.text import word_offsets
from tests.projects import ask, make_project, make_user, review, span, stored_documents

TEXTS = ["Ada Lovelace went to New York", "Bo met Cy today"]
ADA, ADA_LOVELACE, NEW_YORK = span(0, 3, "PER"), span(0, 12, "PER"), span(21, 29, "LOC")
BO, CY, CY_AS_PLACE = span(0, 2, "PER"), span(7, 9, "PER"), span(7, 9, "LOC")


def test_a_worked_example(site):
    """
             Ada Lovelace went to New York | Bo  met Cy  today
    first    PER PER      -    -  LOC LOC  | PER -   PER -
    second   PER -        -    -  LOC LOC  | PER -   LOC -

    Each marked 4 spans and they share 2, so F1 is 4/8. For PER it is 2/5, and for LOC 2/3.
    They agree on 8 of 10 words. Chance is (4·2 + 2·3 + 4·5)/100, so kappa is .46/.66.
    PER: 8 words agree and chance is (4·2 + 6·8)/100, giving .24/.44. LOC: 9 and (2·3 + 8·7)/100, .28/.38.
    """
    project, first, second = make_project(site, TEXTS), make_user(site), make_user(site)
    first, second = sorted([first, second], key=lambda user: user.name)
    one, two = (document.id for document in stored_documents(site, project))
    review(site, project, first, one, [ADA_LOVELACE, NEW_YORK], seconds=10)
    review(site, project, first, two, [BO, CY], seconds=4)
    review(site, project, second, one, [ADA, NEW_YORK], seconds=3)
    review(site, project, second, two, [BO, CY_AS_PLACE])
    review(site, project, make_user(site, "reviewer"), one, [ADA_LOVELACE, NEW_YORK], ruling=True)
    review(site, project, second, one, [ADA_LOVELACE, NEW_YORK], seconds=2)  # copying a ruling gains nothing

    report = ask(site, agreement.report, project.id)
    (pair,) = report.pairs
    assert (pair.people, pair.documents, report.unsettled) == ([first.name, second.name], 2, 1)
    assert (pair.f1, pair.kappa) == pytest.approx((4 / 8, 46 / 66))
    per, loc = pair.labels["PER"], pair.labels["LOC"]
    assert (per.f1, per.kappa, loc.f1, loc.kappa) == pytest.approx((2 / 5, 24 / 44, 2 / 3, 28 / 38))
    assert (per.shared, per.only_first, per.only_second) == (1, 2, 1)
    people = {
        each.name: (each.reviewed, each.seconds_per_document, each.with_final.f1) for each in report.people
    }
    assert (people[first.name], people[second.name]) == ((2, 7, 1), (2, 5, 0.5))
    assert ask(site, agreement.report, project.id, 1).older == 1


@pytest.mark.parametrize("database_url", [None])
def test_only_labels_that_both_read_for_count_and_nothing_is_made_of_no_spans(site):
    project, first, second = make_project(site, TEXTS), make_user(site), make_user(site)
    one, two = (document.id for document in stored_documents(site, project))
    review(site, project, first, one, [NEW_YORK])
    review(site, project, second, one, coverage=["PER"])
    ask(site, sharing.set_overlap, project.id, sharing.Overlap(percent=100, people=3))
    review(site, project, first, two, [BO])
    review(site, project, second, two, [CY])

    runner = CliRunner(env={"SPANLOOP_HOME": str(site.settings.home)})
    (pair,) = json.loads(runner.invoke(main, ["agreement", project.name, "--json"]).stdout)["pairs"]
    assert (pair["documents"], pair["f1"], pair["kappa"], pair["labels"]) == (1, None, None, {})
    assert "–       –       0       0  all labels" in runner.invoke(main, ["agreement", project.name]).stdout


@given(st.lists(st.tuples(st.sampled_from("AB-"), st.sampled_from("AB-")), min_size=1, max_size=30))
def test_kappa_is_cohens_formula_on_the_words(tags):
    sides = [[pair[side] for pair in tags] for side in (0, 1)]
    # A span that is part of a word marks the word.
    spans = [[Span(3 * at, 3 * at + 1, tag) for at, tag in enumerate(side) if tag != "-"] for side in sides]
    concord = Concord()
    concord.add(word_offsets("xx " * len(tags)), *spans, frozenset("AB"))
    observed = sum(first == second for first, second in tags) / len(tags)
    chance = sum(count * sides[1].count(tag) for tag, count in Counter(sides[0]).items()) / len(tags) ** 2
    assert concord.kappa() == (None if chance == 1 else pytest.approx((observed - chance) / (1 - chance)))
