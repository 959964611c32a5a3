"""While reviews are few, a model is what its sources made it, and further training does not undo that."""

from sqlalchemy import Connection

from spanloop import schedule
from spanloop.sources.measuring import update_trust
from spanloop.sources.voting import WORTH_TEACHING
from spanloop.store import documents, labels, models, projects, sources
from spanloop.store.database import Database
from spanloop.store.sources import Source

_FEW_REVIEWS = 200


def forget(connection: Connection, source: Source) -> None:
    """If the live model has learnt from it, and no admin chose it, the next one starts from the encoder."""
    project = projects.lock(connection, source.project_id)
    live = models.live(connection, project)
    if (
        live
        and not live.chosen
        and live.data_epoch == project.data_epoch
        and source.teaches
        and 0 < (source.data_version or 0) <= live.data_version
        and documents.count_labelled(connection, project.id, held_out=False, most=_FEW_REVIEWS) < _FEW_REVIEWS
    ):
        schedule.start_afresh(connection, project.id)


def reconsider(database: Database, project_id: int) -> None:
    """Measure the sources again, and forget one that has turned out poor for a label."""
    with database.read() as connection:
        before = sources.listing(connection, labels.load(connection, project_id))
    if not before:
        return
    update_trust(database, project_id)
    trusted = {source.id: _trusted(source) for source in before}
    with database.write() as connection:
        for source in sources.listing(connection, labels.load(connection, project_id)):
            if trusted.get(source.id, set()) - _trusted(source):
                forget(connection, source)


def _trusted(source: Source) -> set[str]:
    return {label for label, trust in source.trust.items() if trust.precision >= WORTH_TEACHING}
