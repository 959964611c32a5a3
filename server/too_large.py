"""Refusing a request that is too large, also where waitress does so without the application."""

import json
from typing import Any

from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge

from spanloop import limits

MESSAGE = (
    f"This is more than the server takes in one request: {limits.REQUEST_BYTES / 2**20:.0f} MB, or for an "
    f"import {limits.UPLOAD_BYTES / 2**30:.0f} GB in {limits.UPLOAD_FILES:,} files. Send it in smaller "
    "parts, zip it, or use the `spanloop` command, which reads files of any size."
)


class _TooLarge(RequestEntityTooLarge):
    def to_response(self, ident: str | None = None) -> Any:
        body = json.dumps({"error": {"code": "too_large", "message": MESSAGE}})
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body.encode()


class _Refusal(ErrorTask):
    request: Any  # the stubs take it for its error

    def execute(self) -> None:
        if isinstance(self.request.error, RequestEntityTooLarge):
            self.request.error = _TooLarge(MESSAGE)
        super().execute()


class RefusingChannel(HTTPChannel):
    """A connection that refuses in the API's shape, and as soon as the headers show that it must."""

    error_task_class = _Refusal

    def send_continue(self) -> None:
        # Waitress would invite the body that it has already refused, and answer only after gigabytes of it.
        if self.request and not self.request.error:
            super().send_continue()
