"""Errors whose message is written for the user: where, what, and how to mend it."""


class SpanloopError(Exception):
    """Shown as it is, in the terminal or on the page, without a traceback."""


class InputError(SpanloopError):
    """A file, request or setting is wrong."""


class NotFoundError(SpanloopError):
    """The thing that was named does not exist."""


class ForbiddenError(SpanloopError):
    """The person's role does not allow this."""


class ConflictError(SpanloopError):
    """The request is well formed, but the stored state rules it out."""


class ModelError(SpanloopError):
    """An encoder or a saved model can't be loaded or run."""


class ShortOfMemoryError(ModelError):
    """The model may well be whole."""


class UnavailableError(SpanloopError):
    """The database or a worker can't be reached, or has no room. The same request may work later."""
