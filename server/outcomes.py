"""Starting an operation from a page, and telling how it went."""

from flask import flash, redirect, url_for
from flask.typing import ResponseReturnValue

from spanloop.curating.operation import Operation, Outcome

from .context import current_project, current_site


def start(operation: Operation) -> Outcome:
    return operation.start(current_site(), current_project().id)


def tell(outcome: Outcome, back_to: str) -> ResponseReturnValue:
    """A job is followed on the Changes page."""
    flash(outcome.message, "info" if outcome.job else "success")
    return redirect(url_for("changes.show", project=current_project().name) if outcome.job else back_to, 303)
