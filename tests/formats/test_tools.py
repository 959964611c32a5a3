"""What other tools' records mean."""

import json

import pytest

from spanloop.formats.records import foreign_author
from spanloop.spans import Span, Suggestion
from tests.formats.samples import PHRASES, SPANS, TEXT, json_samples, noted, phrases, zipped

PERSON, PLACE = SPANS


@pytest.mark.parametrize(("title", "sample"), json_samples())
def test_each_tool_is_named_and_read_as_lines_and_as_an_array(reader, read, title, sample):
    lines = reader({"upload": [sample]})
    for (record,) in lines, read(json.dumps([sample], indent=1), "upload"):
        assert (record.text, phrases(record), record.reviews[0].covered) == (TEXT, PHRASES, "all")
    assert lines.detected[0].format == title


def test_a_long_user_name_stays_distinct_and_fits_an_account():
    one, other = (foreign_author("Tool", "x" * 99 + end) for end in "ab")
    assert (len(one), one != other) == (64, True)


def task(answer, spans=SPANS, view="ner_manual", user="news-ada", **more):
    objects = [span._asdict() | {"token_start": 0} for span in spans]
    return {"text": TEXT, "spans": objects, "answer": answer, "_view_id": view, "_annotator_id": user, **more}


def test_prodigy_annotators_stay_several_on_one_document(read):
    one, other = read([task("accept", _timestamp=1), task("accept", [PLACE], user="news-bo", _timestamp=2)])
    assert (one.id, one.meta) == (other.id, {})
    assert [(each.reviews[0].author, each.reviews[0].spans) for each in (one, other)] == [
        ("Prodigy news-ada", {PERSON: None, PLACE: None}),
        ("Prodigy news-bo", {PLACE: None}),
    ]


@pytest.mark.parametrize(
    "record",
    [task("reject"), task("ignore"), task(None), task("accept", view="choice"), task("reject", view="ner")],
)
def test_prodigy_examples_that_vouch_for_no_span_are_not_reviews(read, record):
    (record,) = read([record])
    assert (record.reviews, noted(record, "not reviews")) == ([], 1)


def test_prodigy_leaves_out_the_spans_key_when_nothing_was_found(read):
    (record,) = read([{"text": TEXT, "answer": "accept", "_view_id": "ner_manual"}])
    assert phrases(record) == []


def test_prodigy_yes_no_answers_add_up_to_partial_knowledge(read):
    wrong = Span(9, 13, "PER")
    asked = [("accept", PERSON), ("reject", wrong), ("accept", PLACE)]
    (record,) = read([task(answer, [span], "ner", meta={"score": span.start}) for answer, span in asked])
    (verdict,) = record.reviews
    assert (list(verdict.spans), verdict.rejected, verdict.covered) == (SPANS, [wrong], None)


def test_a_prodigy_review_is_a_ruling(read):
    (record,) = read([task("accept", view="review", view_id="ner_manual", versions=[{}, {}])])
    assert (record.reviews[0].ruling, record.meta, noted(record, "versions")) == (True, {}, 1)


def test_a_doccano_export_has_a_file_for_each_user_and_empty_lists_are_unlabelled(read):
    def line(spans):
        return json.dumps({"id": 9, "text": TEXT, "label": spans, "Comments": ["hm"]})

    first, second, shared = read(
        zipped({"ada.jsonl": line(SPANS), "bo.jsonl": line([]), "x/all.jsonl": line(SPANS)})
    )
    assert (first.reviews[0].author, shared.reviews[0].author, noted(first, "Comments")) == (
        "doccano ada",
        None,
        1,
    )
    assert (second.id, second.reviews, noted(second, "may be unreviewed")) == (9, [], 1)


def test_old_doccano_names_a_user_on_each_span(read):
    spans = [{"label": 7, "start_offset": 0, "end_offset": 3, "user": user} for user in (1, 2, 2)]
    (record,) = read([{"text": TEXT, "annotations": spans, "relations": [{}], "annotation_approver": None}])
    assert [review.author for review in record.reviews] == ["doccano 1", "doccano 2"]
    assert [noted(record, words) for words in ("Repeats", "numbers", "Relations")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("text", "start", "converted"),
    [("🎉 in Oslo now", 6, 1), ("🎉 in Oslo now", 5, 0), ("🎉🎉 Oslo", 5, 1), ("Oslo 🎉", 0, 0)],
)
def test_doccano_offsets_after_an_emoji_give_the_right_span(read, text, start, converted):
    (record,) = read([{"text": text, "label": [[start, start + 4, "LOC"]]}])
    assert (phrases(record), noted(record, "UTF-16")) == ([("Oslo", "LOC")], converted)


def test_doccano_offsets_that_fit_both_countings_are_asked_about(read):
    records = [{"text": "🎉我在北京工作", "label": [[4, 6, "LOC"]]}]
    assert '"北京" in UTF-16 units' in read(records)[0].cause
    assert phrases(read(records, offsets="utf-16")[0]) == [("北京", "LOC")]
    assert phrases(read(records, offsets="characters")[0]) == [("京工", "LOC")]


def result(span, text=None, **more):
    value = {"start": span.start, "end": span.end, "text": text or TEXT[span.start : span.end]}
    return {"type": "labels", "value": value | {"labels": [span.label]}, **more}


def test_label_studio_keeps_people_apart_from_cancellations_and_predictions(read):
    annotations = [
        {"completed_by": 1, "result": [result(PERSON), {"type": "relation"}, {"type": "choices"}]},
        {"completed_by": {"id": 2, "email": "bo@example.org"}, "result": []},
        {"completed_by": 3, "result": [result(PLACE)], "was_cancelled": True},
        {"completed_by": 4, "result": [{"type": "choices"}]},
    ]
    predictions = [{"result": [result(PLACE, score=0.5)]}]
    data = {"text": TEXT, "city": "Oslo"}
    (record,) = read([{"id": 5, "data": data, "annotations": annotations, "predictions": predictions}])
    assert (record.id, record.meta) == (5, {"city": "Oslo"})
    assert [(review.author, list(review.spans)) for review in record.reviews] == [
        ("Label Studio 1", [PERSON]),
        ("Label Studio bo@example.org", []),
    ]
    assert record.suggestions == [Suggestion(*PLACE, 0.5, "import")]
    assert [noted(record, words) for words in ("Cancelled", "Relations", "not labelled text")] == [1, 1, 2]


def test_label_studio_phrases_are_checked_against_their_offsets(read):
    def annotated(text, stated):
        return {"data": {"text": text}, "annotations": [{"result": [result(PERSON, stated)]}]}

    broken_over_lines, wrong = read([annotated("Zoë\nLund", "Zoë\\nLund"), annotated(TEXT, "Ada")])
    assert phrases(broken_over_lines) == [("Zoë\nLund", "PER")]
    assert 'says it is "Ada"' in wrong.cause


def test_a_minimal_label_studio_row_is_reviewed_only_with_an_annotation(read):
    row = {"id": 1, "text": TEXT}
    done, waiting = read(
        [row | {"annotator": 2, "annotation_id": 7}, row | {"annotator": "", "annotation_id": ""}]
    )
    assert (phrases(done), done.reviews[0].author, done.meta, waiting.reviews) == (
        [],
        "Label Studio 2",
        {},
        [],
    )


def test_numbered_tags_need_their_names(read):
    rows = [{"id": "0", "tokens": ["in", "Oslo"], "ner_tags": [0, 1]}]
    assert "--tag-names" in read(rows)[0].cause
    assert "tag 1 has no name" in read(rows, tag_names=["O"])[0].cause
    assert phrases(read(rows, tag_names=["O", "B-LOC"])[0]) == [("Oslo", "LOC")]
    assert "2 tokens but 1 tags" in read([rows[0] | {"ner_tags": ["O"]}])[0].cause


def test_token_rows_of_two_splits_have_ids_of_their_own(read):
    (train,), (test,) = (read([{"id": "0", "tokens": [word], "ner_tags": ["O"]}]) for word in "ab")
    assert (train.id != test.id, train.meta) == (True, {"row": "0"})
    assert len({record.id for record in read([{"tokens": ["a"], "tags": ["O"]}] * 2)}) == 2


def test_brat_keeps_attributes_and_counts_what_it_cannot_keep(reader):
    lines = [
        "T1\tPER 0 8\tZoë Lund",
        "T2\tLOC 0 3;17 21\tZoë Oslo",
        "A1\tMood T1 glad",
        "N1\tReference T1 Wiki:1\tZoë",
        "#1\tAnnotatorNotes T1\tsure?",
        "R1\tIn Arg1:T1 Arg2:T2",
        "E1\tMove:T1",
        "A2\tNegated E1",
    ]
    (record,) = reader({"a.txt": TEXT, "a.ann": "\r\n".join(lines)})
    assert record.reviews[0].spans == {
        PERSON: {"Mood": "glad", "Reference": "Wiki:1", "AnnotatorNotes": "sure?"}
    }
    assert [noted(record, words) for words in ("Discontinuous", "Relations", "Events", "attributes")] == [
        1
    ] * 4


def test_brat_folders_with_the_same_document_are_annotators(read):
    files = {f"{folder}/a.txt": TEXT for folder in ("ada", "bo", "cy")}
    files |= {"ada/a.ann": "T1\tPER 0 3\tZoë", "bo/a.ann": "T1\tLOC 17 21\tOslo", "cy/a.ann": ""}
    records = read(zipped(files))
    assert len({record.id for record in records}) == 1
    assert [[review.author for review in record.reviews] for record in records] == [
        ["brat ada"],
        ["brat bo"],
        [],
    ]


@pytest.mark.parametrize(
    ("line", "cause"), [("T1 PER 0 3", "not a brat"), ("T1\tPER 1 4\tZoë", "says it is")]
)
def test_a_bad_brat_line_is_named(reader, line, cause):
    (problem,) = reader({"a.txt": TEXT, "a.ann": line})
    assert cause in problem.cause


def test_pubtator_joins_title_and_abstract_and_goes_on_after_a_bad_article(read):
    good = '1|t|Gout.\n1|a|A "mild" fever.\n1\t8\t20\t mild  fever\tDisease\tD1\n1\tCID\tD1\tD2\n\n'
    record, problem, bare = read(good + "2|t|A.\n3|a|B.\n\n4|t|Title alone.\n4|a|\n", "upload")
    assert (record.id, record.text, noted(record, "Relations")) == ("1", 'Gout. A "mild" fever.', 1)
    assert record.reviews[0].spans == {Span(8, 20, "Disease"): {"concept": "D1"}}
    assert (problem.place, bare.text, bare.reviews) == ("upload:7", "Title alone.", [])


def test_a_space_after_a_pubtator_title_counts_only_if_the_mentions_say_so(read):
    for start in 6, 7:
        (record,) = read(f"1|t|Gout. \n1|a|Fever.\n1\t{start}\t{start + 5}\tFever\tDisease\n", "upload")
        assert phrases(record) == [("Fever", "Disease")]


def test_tags_about_a_whole_text_are_not_taken_for_token_tags(read):
    (record,) = read([{"text": "a b", "tokens": ["a", "b"], "tags": ["news"]}])
    assert (record.reviews, record.meta["tags"]) == ([], ["news"])
