"""Taking back the values that an import gave to documents that were already there."""

from sqlalchemy import Connection

from spanloop.fields import reviewing
from spanloop.store import documents, fields, labels
from spanloop.store.database import in_chunks


def undo_values(connection: Connection, project_id: int, import_id: int, *, redo: bool = False) -> bool:
    """A value that has been changed or confirmed since stays. Returns whether any training document changed.

    The project must be locked.
    """
    label_set, changes = labels.load(connection, project_id), fields.merges(connection, import_id)
    trained_on = False
    for ids in in_chunks(sorted(changes)):
        confirmed, restored = fields.confirmed(connection, ids), {}
        for document in documents.by_ids(connection, label_set, ids):
            values = dict(document.fields or {})
            for label_id, before, after in changes[document.id]:
                name = label_set.own_names[label_id]
                expected, wanted = (before, after) if redo else (after, before)
                if ([values[name]] if name in values else []) == expected and (
                    document.id,
                    name,
                ) not in confirmed:
                    values.pop(name, None)
                    if wanted:
                        values[name] = wanted[0]
            if values != (document.fields or {}):
                restored[document.id] = values
                trained_on |= not document.held_out
        fields.write_values(connection, restored)
        reviewing.reorder(connection, label_set, list(restored))
    return trained_on
