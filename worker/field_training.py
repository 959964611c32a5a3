"""A training's part for fields: known values go in as constraints, and a calibrated answerer comes out."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from spanloop.errors import ConflictError, ModelError
from spanloop.evaluation import Outcomes
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer, Calibrated
from spanloop.fields.calibrating import Teacher, Unseen
from spanloop.fields.cases import Case, stored_cases
from spanloop.fields.finding import Finder
from spanloop.fields.live import answerer_of
from spanloop.fields.marking import mark
from spanloop.fields.measuring import Measured, Measurer, as_outcomes
from spanloop.fields.values import Field
from spanloop.model.boundary import BoundaryModel
from spanloop.model.cross_fitting import cross_fit
from spanloop.model.inference import predict
from spanloop.sources import weak
from spanloop.sources.stored_rules import stored_rules
from spanloop.spans import Example, Known, Prediction
from spanloop.store import fields, recency
from spanloop.store.models import Model
from spanloop.text import fingerprint
from spanloop.wording import counted

from .run import Run
from .training_data import MEASURED_DOCUMENTS, Snapshot

_MOST_DOCUMENTS = 20_000
_MOST_CHARACTERS, _MEASURED_CHARACTERS = 50_000_000, 4_000_000
_FOLDS = 3
_FEWEST_CHOOSERS, _MOST_CHOOSERS = 200, 500
"""Documents to calibrate on. Held-out ones do it if half of them are enough; else cross-fitting does."""
_GROWTH_WORTH_CROSS_FITTING = 1.25


def read_fields(run: Run, connection: Connection, snapshot: Snapshot) -> "FieldTraining | None":
    declared = fields.load(connection, snapshot.project.id)
    return FieldTraining(run, connection, snapshot, declared) if declared else None


class FieldTraining:
    def __init__(
        self, run: Run, connection: Connection, snapshot: Snapshot, declared: dict[str, Field]
    ) -> None:
        label_set = snapshot.label_set
        self._run, self._fields = run, declared
        self._settings = fields.settings(connection, snapshot.project.id)
        self._rules = stored_rules(connection, label_set)
        self._training = stored_cases(
            connection,
            label_set,
            declared,
            held_out=False,
            most=_MOST_DOCUMENTS,
            characters=_MOST_CHARACTERS,
            reviewed=snapshot.training,
        )
        self._held_out = stored_cases(
            connection,
            label_set,
            declared,
            held_out=True,
            most=MEASURED_DOCUMENTS,
            characters=_MEASURED_CHARACTERS,
            reviewed=snapshot.held_out,
        )
        self._reviewed = recency.reviewed_among(connection, list(self._training))
        self._sources_teach = weak.can_teach(connection, snapshot.project.id)
        self._rival = None
        with suppress(ModelError):  # a damaged model is mended by training
            self._rival = answerer_of(run.site, connection, snapshot.project)
        self._teachers: list[Teacher] = []
        known = [case for case in self._held_out.values() if case.truths]
        # By hash, so that equal texts are on one side, and a document keeps its side from round to round.
        half = [case for case in known if fingerprint(case.text) // 10 % 2][:_MOST_CHOOSERS]
        self._choosers = half if len(half) >= _FEWEST_CHOOSERS else []
        self._chosen_on = frozenset(fingerprint(case.text) for case in self._choosers)
        self._cross_fits = not self._choosers and any(case.truths for case in self._training.values())

    @property
    def share_of_time(self) -> float:
        """What the model itself gets, of the time for it and its folds."""
        return 1 / _FOLDS if self._cross_fits else 1

    def with_values(self, snapshot: Snapshot) -> Snapshot:
        """The snapshot with the known values among its training examples."""
        cases = list(self._training.values())
        for name, field in self._fields.items():
            self._run.report(None, f"finding the known values of {name}")
            self._teachers.append(Teacher(field, cases, self._rules.get(name, [])))
        training = dict(snapshot.training)
        for done, (key, case) in enumerate(self._training.items()):
            self._run.report(done / len(cases), "finding the known values")
            if case.truths or key in training:
                training[key] = replace(
                    training.get(key) or Example(case.text, case.known), known=self._marked(case)
                )
        if not (self._sources_teach or any(example.known.spans for example in training.values())):
            raise ConflictError(
                "None of the known values was found in its text, so there is nothing to learn from. "
                "`spanloop field`, or the Fields page, shows the types and the values that were missed."
            )
        held_out = {
            key: replace(each, known=self._held_out[key].known) for key, each in snapshot.held_out.items()
        }
        unreviewed = sum(key not in self._reviewed for key in training)
        return replace(
            snapshot, training=training, held_out=held_out, documents=snapshot.documents + unreviewed
        )

    def _marked(self, case: Case) -> Known:
        known, finder = case.known, Finder(case.text)
        for teacher in self._teachers:
            if teacher.field.name in case.given:
                known = mark(
                    known, teacher.field, finder, case.truths[teacher.field.name], teacher.opinion.cues
                )
        return known

    def calibrate(
        self,
        model: BoundaryModel,
        snapshot: Snapshot,
        parent: Model | None,
        *,
        seconds: float,
        thorough: bool,
    ) -> tuple[Answerer, dict[str, Any]]:
        """For a model that has just had `seconds` to learn the snapshot. The notes are for its record."""
        # Sources may have said nothing of a field, and then the model lacks its label.
        teachers = {
            model.labels.index(each.field.name): each
            for each in self._teachers
            if each.field.name in model.labels
        }
        terms = repr(([each.field for each in teachers.values()], self._settings.second_opinion, self._rules))
        basis = [fingerprint(terms), *(each.documents for each in teachers.values())]
        if parent and (earlier := self._still_holding(parent, basis)):
            basis = parent.scores["cross_fitted_on"]
            calibrated = [
                each.carry_over(label, earlier[each.field.name]) for label, each in teachers.items()
            ]
        else:
            unseen = (
                self._cross_fitted(model, snapshot, seconds, thorough)
                if self._cross_fits
                else self._unseen(model, self._choosers)
            )
            calibrated = [
                teacher.calibrate(
                    label,
                    unseen,
                    second_opinion=self._settings.second_opinion,
                    on_step=lambda: self._run.report(None, "calibrating the answers"),
                )
                for label, teacher in teachers.items()
            ]
        notes = {"cross_fitted_on": basis} if self._cross_fits else {}
        return Answerer(calibrated, self._settings.accuracy, self._chosen_on), notes

    def _still_holding(self, parent: Model, basis: list[int]) -> dict[str, Calibrated] | None:
        """A model that was continued is more like its parent than like folds that start afresh.

        `basis` is a fingerprint of the fields, settings and rules, then each field's number of documents.
        """
        before = parent.scores.get("cross_fitted_on")
        if not (self._cross_fits and self._rival and before and before[0] == basis[0]):
            return None
        counts = zip(basis[1:], before[1:], strict=True)
        if any(now > _GROWTH_WORTH_CROSS_FITTING * then for now, then in counts):
            return None
        return {each.field.name: each for each in self._rival.calibrated}

    def measure(self, model: BoundaryModel, answerer: Answerer | None) -> list[Measured]:
        cases = {
            key: case
            for key, case in self._held_out.items()
            if case.truths and fingerprint(case.text) not in self._chosen_on
        }
        measurer = Measurer(self._fields, self._rules)
        predictions = self._predict(model, list(cases.values()), "measuring the answers for")
        return [
            measurer.measure(case, answerer.answer(case.text, prediction) if answerer else {}, key)
            for (key, case), prediction in zip(cases.items(), predictions, strict=True)
        ]

    def rival_outcomes(self, live_model: BoundaryModel) -> list[Outcomes]:
        return as_outcomes(self.measure(live_model, self._rival))

    def _cross_fitted(
        self, model: BoundaryModel, snapshot: Snapshot, seconds: float, thorough: bool
    ) -> list[Unseen]:
        keys = list(snapshot.training)
        unseen: list[Unseen] = []
        for fold_model, positions in cross_fit(
            model.encoder_name,
            model.labels,
            list(snapshot.training.values()),
            folds=_FOLDS,
            seconds=seconds * (_FOLDS - 1) / _FOLDS,  # as many passes as the model itself had
            on_progress=lambda done: self._run.report(done, "cross-fitting, to learn when to be sure"),
            thorough=thorough,
        ):
            cases = [case for position in positions if (case := self._training[keys[position]]).truths]
            random.Random(0).shuffle(cases)
            unseen += self._unseen(fold_model, cases[: _MOST_CHOOSERS - len(unseen)])
            if len(unseen) >= _MOST_CHOOSERS:
                break
        return unseen

    def _unseen(self, model: BoundaryModel, cases: Sequence[Case]) -> list[Unseen]:
        predictions = self._predict(model, cases, "trying the answers on")
        return [
            Unseen(case, each.suggestions + each.alternatives)
            for case, each in zip(cases, predictions, strict=True)
        ]

    def _predict(self, model: BoundaryModel, cases: Sequence[Case], doing: str) -> Iterator[Prediction]:
        predictions = predict(model, (case.text for case in cases), every_above=LEAST_PROBABILITY)
        for done, prediction in enumerate(predictions):
            self._run.report(done / len(cases), f"{doing} {counted(len(cases), 'unseen document')}")
            yield prediction
