"""The Agreement page."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from spanloop import agreement

from .access import allow
from .context import current_project, reading

blueprint = Blueprint("agreement", __name__, url_prefix="/projects/<project>")


@blueprint.get("/agreement")
@allow("reviewer")
def show() -> ResponseReturnValue:
    with reading() as connection:
        report = agreement.report(connection, current_project().id, agreement.PAGE_DOCUMENTS)
    return render_template("agreement.html", report=report)
