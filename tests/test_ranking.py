import random

import pytest

from spanloop.ranking.reasons import explain
from spanloop.ranking.strategies import STRATEGIES, Candidate, Context
from spanloop.spans import Prediction, Suggestion

LABEL_IDS = {"PER": 1, "LOC": 2}
WORDS = [f"{first}{second}" for first in "bcdfghklmn" for second in "aeiouy"]


def candidate(text=None, *, entropy=1.0, words=10, label="PER", confidence=0.6, disagreement=0):
    text = text or " ".join(random.Random(f"{entropy}{words}{label}{disagreement}").sample(WORDS, 10))
    return Candidate(
        text, Prediction((Suggestion(0, 2, label, confidence),), (), entropy, words), disagreement
    )


def context(seed=0, **learnt):
    return Context(LABEL_IDS, {"PER": 50, "LOC": 50} | learnt, random.Random(seed))


def order(name, candidates, **more):
    places = STRATEGIES[name](candidates, context(**more))
    return sorted(range(len(places)), key=lambda position: -places[position].priority)


def told(place):
    return explain(place.reason, {1: "PER", 2: "LOC"})


def test_entropy_takes_the_long_document_and_the_default_the_one_that_teaches_more_a_second():
    candidates = [candidate(entropy=2, words=100), candidate(entropy=1, words=10)]
    assert order("entropy", candidates) == [0, 1]
    assert order("default", candidates) == [1, 0]


def test_least_confidence_puts_the_likeliest_mistake_first():
    assert order("least-confidence", [candidate(confidence=each) for each in (0.9, 0.4, 0.7)]) == [1, 2, 0]


def test_random_goes_by_its_seed_alone():
    candidates = [candidate(entropy=number) for number in range(20)]
    assert (
        order("random", candidates)
        == order("random", candidates[::-1])
        != order("random", candidates, seed=1)
    )
    assert told(STRATEGIES["random"](candidates, context())[0]) == "Placed by chance."


def test_a_rare_label_and_disagreement_each_raise_a_document_and_say_so():
    candidates = [candidate(entropy=1.2), candidate(label="LOC"), candidate(disagreement=0.5)]
    plain, rare, disputed = STRATEGIES["default"](candidates, context(LOC=2))
    assert plain.priority < min(rare.priority, disputed.priority)
    assert told(plain) == "Unsure of 1 span, for about 5 s of work."
    assert "rare label LOC" in told(rare)
    assert "sources disagree" in told(disputed)


@pytest.mark.parametrize("batch", [1, 30])
@pytest.mark.parametrize(
    "template", ["Order {} for Acme has shipped from our Oslo depot", "订单{}已从北京仓库发出"]
)
def test_near_copies_do_not_fill_the_head_of_the_queue(template, batch):
    copies = [candidate(template.format(number), entropy=2 + number / 100) for number in range(20)]
    candidates = copies + [candidate(entropy=1 + number / 100) for number in range(10)]
    lasting = context()
    places = [
        place
        for start in range(0, 30, batch)
        for place in STRATEGIES["default"](candidates[start : start + batch], lasting)
    ]
    head = sorted(range(30), key=lambda position: -places[position].priority)[:11]
    assert sum(position < 20 for position in head) == 1
    assert sum("much like another" in told(place) for place in places) == 19


def test_unrelated_texts_in_another_script_are_not_taken_for_copies():
    chance = random.Random(0)
    texts = [" ".join("".join(chance.choices("аеиокнрст", k=5)) for _ in range(12)) for _ in range(200)]
    places = STRATEGIES["default"]([candidate(text) for text in texts], context())
    assert not any("much like another" in told(place) for place in places)


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_text_with_nothing_in_it_still_gets_a_place(name):
    (place,) = STRATEGIES[name]([Candidate(" ", Prediction((), (), 0, 0))], Context({}, {}, random.Random(0)))
    assert 0 <= place.priority < 1
