import random
from typing import get_args

import pytest
from alembic import command
from sqlalchemy import text as sql

from spanloop.curating.searching import search
from spanloop.errors import InputError
from spanloop.queries import Phrase
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import browsing, labels, leads, predictions, projects, schema, vocabulary
from spanloop.store.database import Database
from spanloop.store.filters import Filter, Show
from tests.curating.checking import ADA, OSLO, ids_of
from tests.projects import add_records, ask, make_project, make_user, plain_texts, review, stored_documents


def matching(site, project, **wanted):
    with site.database.read() as connection:
        return list(
            browsing.matching(
                connection, labels.load(connection, project.id), 0, Filter("all")._replace(**wanted)
            )
        )


@pytest.mark.parametrize(
    ("typed", "text", "hits"),
    [
        ("new york", "NEW\n York, New Yorker, renew york", ["NEW\n York"]),
        ("york*", "York, Yorkers and Neyork", ["York", "Yorkers"]),
        ("*itis", "Otitis is no itises", ["Otitis"]),
        ("c++", "C, C++ and ObjC++", ["C++"]),
        ("北京", "我在北京大学，京北", ["北京"]),
        ("iPhone", "买了iPhone手机", ["iPhone"]),
        ("café", "CAFE\u0301 and cafe", ["CAFE\u0301"]),
        ("strasse", "Straße", ["Straße"]),
        ("*", "2 * 3", ["*"]),
    ],
)
def test_a_phrase_finds_whole_words(typed, text, hits):
    assert [text[start:end] for start, end in Phrase(typed).hits(text)] == hits


@pytest.fixture
def small_steps(monkeypatch):
    """So that a small project is searched in all the ways of a large one."""
    for module, values in {
        leads: {
            "_FIRST_IDS": 2,
            "_MOST_IDS": 8,
            "_RAREST_NEARBY": 2,
            "_MOST_FAR_IDS": 10,
            "_MOST_READ_IN_ORDER": 0,
        },
        browsing: {"_FIRST_PLACES": 2, "_HEAD_PLACES": 4, "_RAREST_IN_HEAD": 2, "_MOST_SORTED": 10},
        vocabulary: {"_STRETCH_DOCUMENTS": 40, "_MOST_WORDS": 8},
    }.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)


def test_the_index_finds_all_that_reading_every_text_finds(site, small_steps):
    chance = random.Random(0)
    pieces = [
        "a",
        "B",
        "ab",
        "or",
        "NOT",
        "É",
        "e\u0301",
        "ß",
        "İ",
        "Σ",
        "ﬁ",
        "北",
        "京",
        "กั",
        "7",
        "²",
        "😀",
    ]
    pieces += [" ", " ", " ", "\n", "'", '"', "\\", "%", "_", "-", ":", "&", "§", "\0", "x" * 600]
    texts = [f"{number} " + "".join(chance.choices(pieces, k=8)) for number in range(150)]
    make_project(site, texts[:20])  # another project's are never found
    project = make_project(site, texts)
    vocabulary.catch_up(site.database, project.id)
    ids, found_any = ids_of(site, project), 0
    assert ask(site, vocabulary.listed_through, project.id) == ids[119]
    for _ in range(150):
        text = chance.choice(texts)
        start = chance.randrange(len(text))
        typed = chance.choice(["{}", "{}*", "*{}", "*{}*"]).format(
            text[start : start + chance.randint(1, 5)].strip(" \n\u0301\u0e31") or "a"
        )
        phrase = Phrase(typed)
        expected = [key for key, each in zip(ids, texts, strict=True) if phrase.is_in(each)]
        assert matching(site, project, search=typed) == expected, typed
        found_any += bool(expected)
    assert found_any > 100


def test_every_mixture_of_filters_finds_what_a_look_at_each_document_finds(site, small_steps):
    chance, people = random.Random(0), [make_user(site), make_user(site)]
    project, other = make_project(site, ["Ada went to Oslo"]), make_project(site)
    for each in (other, project):  # the other's ids lie among its own
        records = [
            {"text": f"Ada went to {chance.choice(['Oslo', 'Oslo', 'Lima'])} {n}", "meta": {"part": n // 30}}
            | chance.choice([{}, {"spans": [ADA], "source": "model"}])
            for n in range(70)
        ]
        add_records(site, each, records)
    for document_id in chance.choices(ids_of(site, project), k=40):
        how = chance.choice([{}, {}, {"coverage": []}, {"status": "skipped"}, {"status": "flagged"}])
        review(site, project, chance.choice(people), document_id, [chance.choice([ADA, OSLO])], **how)
    label_set, stored = ask(site, labels.load, project.id), stored_documents(site, project)
    queue = ask(site, browsing.matching_ids, label_set, 0, Filter(), 0, 100)
    suggested = ask(site, predictions.of_documents, label_set, [each.id for each in stored])

    def passes(document, wanted):
        final, state = document.final, document.final.state
        readers = {each.author for each in document.reviews if each.status != "skipped"}
        spans = final.known.spans
        if wanted.or_suggested and state == "unlabelled" and not document.held_out:
            spans = [span for each in suggested[document.id] for span in each.suggestions]
        shown = {
            "all": True,
            "queue": document.id in queue,
            "mine": people[0].id in readers,
            "held-out": document.held_out,
            "skipped": state == "unlabelled" and document.reviews,
        }
        return (
            shown.get(wanted.show, state == wanted.show)
            and (not wanted.label or any(span.label == wanted.label for span in spans))
            and (not wanted.person or people[1].id in readers)
            and (not wanted.search or Phrase(wanted.search).is_in(document.text))
            and (not wanted.meta or document.meta == {"part": 2})
        )

    found_any = 0
    for _ in range(120):
        wanted = Filter(
            chance.choice([*get_args(Show), *["queue"] * 4]),
            *map(chance.choice, (["", "", "PER", "LOC"], ["", "", "lima", "*slo"], ["", "", people[1].name])),
            chance.choice([[], [], ["part=2"]]),
            chance.random() < 0.7,
        )
        expected = [each.id for each in stored if passes(each, wanted)]
        if wanted.show == "queue":
            expected.sort(key=queue.index)
        offset = chance.choice([0, 0, 2])
        found = ask(site, browsing.matching_ids, label_set, people[0].id, wanted, offset, 100)
        assert found == expected[offset:], wanted
        found_any += bool(found)
    assert found_any > 40


def test_the_last_word_of_a_very_long_text_is_found(site):
    project = make_project(site, [" ".join(f"word{number}x" for number in range(100_000)), "word1x"])
    assert matching(site, project, search="word99998x word99999x") == ids_of(site, project)[:1]


def test_filters_combine_and_pages_follow_each_other(site, monkeypatch):
    records = [
        {"id": f"n{n}", "text": text, "meta": {"odd": n % 2 == 1, "shop": "A=B"}}
        for n, text in enumerate(plain_texts(9))
    ]
    project, person = make_project(site, records), make_user(site)
    ids = ids_of(site, project)
    review(site, project, person, ids[1], [ADA, OSLO])
    review(site, project, person, ids[2], [ADA])
    review(site, project, make_user(site), ids[3], [OSLO])

    assert matching(site, project, search="oslo", meta=["odd=true", "shop=A=B"]) == ids[1::2]
    assert matching(site, project, label="LOC") == [ids[1], ids[3]]
    assert matching(site, project, person=person.name.upper(), search="ada") == ids[1:3]
    assert matching(site, project, show="done", meta=["odd=false"]) == [ids[2]]
    assert matching(site, project, search="n4") == [ids[4]]
    with pytest.raises(InputError, match="KEY=VALUE"):
        matching(site, project, meta=["odd"])

    label_set, wanted = ask(site, labels.load, project.id), Filter("all", search="oslo")
    first, cursor = ask(site, search, label_set, 0, wanted, 5, 0)
    second, end = ask(site, search, label_set, 0, wanted, 5, cursor)
    assert ([each.document for each in first + second], end) == (ids, None)
    hit = first[1].hits[0]
    assert (hit.before, hit.text, hit.after[:7], dict(*hit.spans)) == (
        "Ada went to ",
        "Oslo",
        " on day",
        OSLO,
    )


def test_the_migration_indexes_the_documents_that_are_there(tmp_path, database_url):
    database = Database(database_url or tmp_path / "spanloop.db")
    with database.write() as connection:
        command.upgrade(schema.alembic_config(connection), "0001")
        connection.execute(sql("INSERT INTO projects VALUES (1, 'old', '', NULL, NULL, 0, 0, 0, 0, 0, 0)"))
        connection.execute(
            sql(
                "INSERT INTO documents (id, project_id, user_key, key_is_number, fingerprint, held_out, "
                "state, label_marks, meta, text) "
                "VALUES (:id, 1, :key, false, 1, false, 'unlabelled', ',', :meta, :text)"
            ),
            [
                {"id": n, "key": f"k{n}", "meta": f'{{"n": {n}}}', "text": f"我在北京 w{n}"}
                for n in range(1, 602)
            ],
        )
    database.close()
    site = open_site(Settings(home=tmp_path, database_url=database_url))
    project = ask(site, projects.by_name, "old")
    found = [matching(site, project, **wanted) for wanted in ({"search": "北京 W601"}, {"meta": ["n=7"]})]
    site.database.close()
    assert found == [[601], [7]]
