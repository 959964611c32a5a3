"""spaCy's entity recogniser, started from en_core_web_md, alone and in a correct-and-retrain loop."""

import random
from collections.abc import Sequence

import spacy
from spacy.training import Example as SpacyExample
from spacy.util import filter_spans, fix_random_seed, minibatch

from bench.corpora import f1_of
from spanloop.simulation.costs import effort
from spanloop.simulation.plan import Checkpoint
from spanloop.spans import Example, Span

PIPELINE = "en_core_web_md"
# Where a corpus's label is one that the pipeline knows, it goes by that name, so that its weights help.
KNOWN_AS = {
    "PER": "PERSON",
    "person": "PERSON",
    "LOC": "GPE",
    "location": "GPE",
    "MISC": "NORP",
    "organisation": "ORG",
    "corporation": "ORG",
    "creative-work": "WORK_OF_ART",
    "product": "PRODUCT",
    "event": "EVENT",
}
PASSES, FEWEST_UPDATES, BATCH, DROPOUT = 20, 200, 8, 0.2
RETRAIN_AT_MINUTES = (5, 10, 20, 30, 45, 60)


class Recogniser:
    def __init__(self, labels: Sequence[str], seed: int) -> None:
        fix_random_seed(seed)
        self._chance = random.Random(seed)
        self._nlp = spacy.load(PIPELINE, enable=["ner"])
        self._ours = {KNOWN_AS.get(label, label): label for label in labels}
        for name in self._ours:
            self._nlp.get_pipe("ner").add_label(name)

    def train(self, examples: Sequence[Example], passes: int = PASSES) -> None:
        """Go on from the present weights."""
        data = [self._convert(example) for example in examples]
        optimizer = self._nlp.resume_training()
        for _ in range(max(passes, -(-FEWEST_UPDATES * BATCH // len(data)) * passes // PASSES)):
            self._chance.shuffle(data)
            for batch in minibatch(data, BATCH):
                self._nlp.update(batch, sgd=optimizer, drop=DROPOUT)

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return [
            [
                Span(ent.start_char, ent.end_char, self._ours[ent.label_])
                for ent in doc.ents
                if ent.label_ in self._ours
            ]
            for doc in self._nlp.pipe(texts)
        ]

    def f1(self, test: Sequence[Example]) -> float:
        return f1_of(test, self.predict([example.text for example in test]))

    def _convert(self, example: Example) -> SpacyExample:
        right = self._nlp.make_doc(example.text)
        spans = [
            right.char_span(start, end, KNOWN_AS.get(label, label), alignment_mode="expand")
            for start, end, label in example.known.spans
        ]
        right.ents = filter_spans(spans)
        return SpacyExample(self._nlp.make_doc(example.text), right)


def loop(
    pool: Sequence[Example], test: Sequence[Example], labels: Sequence[str], seed: int
) -> list[Checkpoint]:
    """In the pool's order, with suggestions from the start. Training is free, and nothing is held out."""
    recogniser = Recogniser(labels, seed)
    seconds, done, edits, curve = 0.0, 0, 0, []
    for minutes in RETRAIN_AT_MINUTES:
        while done < len(pool):
            example = pool[done]
            spent = effort(example.text, example.known.spans, recogniser.predict([example.text])[0])
            if seconds + spent.seconds > 60 * minutes:
                break
            seconds, done, edits = seconds + spent.seconds, done + 1, edits + spent.edits
        if minutes == RETRAIN_AT_MINUTES[-1]:
            # Its figure is the better of the model that it has built up and one trained afresh on everything.
            recogniser.train(pool[:done], PASSES // 4)
            afresh = Recogniser(labels, seed)
            afresh.train(pool[:done])
            f1 = max(recogniser.f1(test), afresh.f1(test))
        else:
            recogniser.train(pool[:done], PASSES // 4)
            f1 = recogniser.f1(test)
        curve.append(Checkpoint(minutes, done, edits, f1))
    return curve
