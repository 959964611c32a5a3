"""The files that a request carries."""

from flask import request

from spanloop.uploads import Upload


def sent_files(name: str | None = None) -> list[Upload]:
    """Those of its form, or else its body under this name. A browser sends an unused picker as nameless."""
    if request.mimetype != "multipart/form-data":
        return [Upload(name, request.stream)] if name and request.content_length else []
    return [
        Upload(str(file.filename or name), file.stream, holds_values=field == "values")
        for field, file in request.files.items(multi=True)
        if file.filename or name
    ]
