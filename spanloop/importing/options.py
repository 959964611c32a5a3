"""What an import is asked to do."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from spanloop.formats.reading import ReadOptions
from spanloop.importing.splitting import Unit
from spanloop.wording import names_in


class ImportOptions(ReadOptions):
    labels: list[str] = Field(default_factory=list)
    """To add, besides those in the files."""
    held_out: bool = False
    skip_bad: bool = False
    split: Unit | None = None
    annotator: str | None = None
    """Whose the reviews are."""
    spans_as: Literal["reviews", "suggestions"] = "reviews"
    attributes: list[str] = Field(default_factory=list)
    """Span keys to learn, each as NAME or NAME=A,B."""

    @field_validator("labels", "tag_names", "value_columns")
    @classmethod
    def _split_at_commas(cls, given: list[str]) -> list[str]:
        return [name for entry in given for name in names_in(entry)]


class ImportFile(BaseModel):
    path: str
    """Absolute, or within the uploads folder, which each machine may mount elsewhere."""
    name: str
    holds_values: bool = False


class ImportRequest(BaseModel):
    """The parameters of an import or preview job."""

    files: list[ImportFile]
    options: ImportOptions = ImportOptions()
