"""Models that have a record and held-out results but no weights: their predictions are set by hand."""

from spanloop import assessing
from spanloop.spans import Prediction, Suggestion
from spanloop.store import documents, labels, models, projects


def predicted(*spans, confidence=0.9):
    return Prediction(tuple(Suggestion(*span, confidence) for span in spans), (), 0.0, 1)


def add_model(site, project, scores=None, *, reviews=100, find=None, choose=None, thorough=False):
    """A live model with these `scores`, or else measured by `find(position, true spans)`.

    `choose(span)` gives a true span's attributes.
    """
    with site.database.write() as connection:
        project = projects.lock(connection, project.id)
        label_set = labels.load(connection, project.id)
        if find:
            held_out = {
                each.id: each.example for each in documents.labelled(connection, label_set, held_out=True)
            }
            true = [example.known.spans for example in held_out.values()]
            choices = [{span: choose(span) for span in spans} for spans in true] if choose else ()
            measured = assessing.assess(
                held_out, [predicted(*find(*each)) for each in enumerate(true)], choices, label_set
            )
            scores = measured.figures | {"thorough": thorough}
        model = models.add(
            connection,
            project,
            label_ids=list(label_set.ids.values()),
            scores=scores | {"training_spans": [1] * len(label_set.ids)},
            documents=reviews,
            data_version=0,
            data_epoch=project.data_epoch,
            seconds=1,
            encoder="tiny",
            folder="none",
            device="cpu",
            verdict="Went live.",
        )
        projects.change(connection, project.id, live_model=model.number)
        if find:
            models.prune(connection, project.id)
            gain = assessing.gain(connection, assessing.Basis(reviews, "tiny", project.data_epoch), measured)
            assessing.record(connection, project.id, model, measured, gain)
    return model
