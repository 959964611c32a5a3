import pytest

from tests.formats.samples import noted, phrases

WORDS = ["Ada", "May", "Lund", "Bo", "left", "#Oslo", "."]
SCHEMES = {
    "IOB1": "I-PER I-PER I-PER B-PER O I-LOC O",
    "IOB2": "B-PER I-PER I-PER B-PER O B-LOC O",
    "IOBES": "B-PER I-PER E-PER S-PER O S-LOC O",
    "BILOU": "B-PER I-PER L-PER U-PER O U-LOC O",
}
LINES = [
    "{word}\t{tag}",
    "{word} {tag}",
    "{tag}\t{word}",
    "{word} NNP B-NP {tag}",
    "{n}\t{word}\t{tag}\t-\t-",
]


def sentence(tags, line="{word}\t{tag}"):
    rows = enumerate(zip(WORDS, tags.split(), strict=True), 1)
    return "".join(line.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in rows)


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_reads_in_every_column_order(read, scheme, line):
    (record,) = read(sentence(SCHEMES[scheme], line), "upload")
    assert record.text == " ".join(WORDS)
    assert phrases(record) == [("Ada May Lund", "PER"), ("Bo", "PER"), ("#Oslo", "LOC")]
    assert record.notes == []


@pytest.mark.parametrize("tags", ["I-PER I-PER I-PER O O I-LOC O", "PER PER PER O O LOC O"])
def test_the_io_scheme_reads_with_or_without_prefixes(read, tags):
    (record,) = read(sentence(tags), "upload")
    assert phrases(record) == [("Ada May Lund", "PER"), ("#Oslo", "LOC")]


def test_comments_give_the_text_and_meta_and_a_hashtag_is_a_token(read):
    content = (
        "-DOCSTART- -X- O O\n\n# sent_id = s1\n# text = #Oslo, now\n#a note\n#Oslo\tB-LOC\n,\tO\nnow\tO\n\t\n"
    )
    one, two = read(content * 2, "upload")
    assert (one.text, phrases(one)) == ("#Oslo, now", [("#Oslo", "LOC")])
    assert (one.meta, one.id != two.id) == ({"sent_id": "s1", "sentence": 1}, True)


def test_a_heading_line_is_not_a_token(read):
    (record,) = read("token\ttag\n" + sentence(SCHEMES["IOB2"]), "a.tsv")
    assert record.text == " ".join(WORDS)


def test_a_second_layer_of_tags_is_reported(read):
    (record,) = read("Oslo\tB-ORG\tB-LOC\nTaxi\tI-ORG\tO\nwon\tO\tO\n", "upload")
    assert (phrases(record), noted(record, "column 3")) == ([("Oslo Taxi", "ORG")], 1)


@pytest.mark.parametrize("bad", ["Bo", "Bo\tPER", "Bo\tB-PER\tmore"])
def test_a_bad_line_costs_only_its_sentence(read, bad):
    good = sentence(SCHEMES["IOB2"]) + "\n"
    first, problem, last = read(f"{good}Ada\tO\n{bad}\n\n{good}", "a.txt")
    assert (problem.place, first.text) == ("a.txt:10", last.text)
    assert "should have 2 columns" in problem.cause


def test_a_table_with_a_column_of_codes_is_not_conll(read):
    records = read("id\ttext\tlabel\na\tOne day\tB-12\nb\tTwo days\tB-13\nc\tNo day\tO\n", "a.tsv")
    assert [record.text for record in records] == ["One day", "Two days", "No day"]
