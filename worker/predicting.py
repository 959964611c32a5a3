"""The job behind "Try the model": one text, on the lane that never waits behind a training."""

from spanloop import trained
from spanloop.model.inference import predict

from .run import Run


def perform(run: Run) -> None:
    model = trained.load_live(run.site, run.job.project_id)
    (prediction,) = predict(model, [run.job.parameters["text"]])
    with run.site.database.write() as connection:
        run.finish(connection, "", [list(span) for span in prediction.suggestions])
