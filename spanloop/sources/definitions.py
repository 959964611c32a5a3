"""The kinds of source, as a page, a command or a request describes them."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError, model_validator

from spanloop.errors import InputError
from spanloop.limits import NAME_CHARACTERS
from spanloop.sources.expressions import compiled
from spanloop.wording import counted

MOST_ENTRIES = 1_000_000
LONGEST_ENTRY = 300

Entries = Annotated[list[Annotated[str, Field(max_length=LONGEST_ENTRY)]], Field(max_length=MOST_ENTRIES)]
ModelName = Annotated[str, Field(min_length=1, max_length=500)]
ValueType = Literal["date", "number", "duration", "line"]

TITLES = {
    "spacy": "spaCy pipeline",
    "huggingface": "Hugging Face model",
    "words": "Word list",
    "regex": "Regular expression",
    "patterns": "Pattern file",
    "cue": "Cue rule",
    "import": "Imported suggestions",
}


class _Strict(BaseModel, extra="forbid"):
    pass


class Teacher(_Strict):
    kind: Literal["spacy", "huggingface"]
    model: ModelName = Field(description="A name, or a folder on the workers' machine.")
    numeric: bool = Field(False, description="Without `labels`: whether to keep DATE, MONEY and the like.")

    @property
    def summary(self) -> str:
        return f"{TITLES[self.kind]} {self.model}"


class WordList(_Strict):
    kind: Literal["words"] = "words"
    entries: Entries
    match_case: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(map(str.strip, self.entries)):
            raise InputError("The word list is empty. Give one word or phrase on each line.")
        return self

    @property
    def summary(self) -> str:
        return f"Word list of {counted(len(self.entries), 'phrase')}"


class Expression(_Strict):
    kind: Literal["regex"] = "regex"
    expression: Annotated[str, Field(min_length=1)]
    match_case: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        compiled(self.expression)
        return self

    @property
    def summary(self) -> str:
        return f"Regular expression {self.expression[:200]}"


class Cue(_Strict):
    """Marks the nearest value beside each cue: one of a type, an entry of a list, or a match."""

    kind: Literal["cue"] = "cue"
    cues: Annotated[Entries, Field(max_length=1000)]
    side: Literal["after", "before"] = Field("after", description="Where the value stands, from the cue.")
    within: Annotated[int, Field(ge=0, le=1000)] = Field(40, description="Characters from cue to value.")
    types: list[ValueType] = []
    entries: Entries = []
    expression: str = ""
    match_case: bool = Field(False, description="In cues and entries. The expression always does.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(map(str.strip, self.cues)):
            raise InputError('A cue rule needs a cue, such as "closing date:".')
        if not (self.types or self.entries or self.expression):
            raise InputError(
                "Say what the cue rule marks: a type, a list of entries or a regular expression."
            )
        compiled(self.expression)
        return self

    @property
    def summary(self) -> str:
        cues = ", ".join(f"“{cue}”" for cue in self.cues[:3]) + (", …" if self.cues[3:] else "")
        values = [f"a {name}" for name in self.types]
        values += [f"one of {counted(len(self.entries), 'phrase')}"] if self.entries else []
        values += [f"a match of {self.expression[:100]}"] if self.expression else []
        return (
            f"{self.side.title()} {cues}, within {counted(self.within, 'character')}: {' or '.join(values)}"
        )


class Pattern(BaseModel, strict=True):
    """One line of a spaCy or Prodigy pattern file. Its other keys, such as `id`, are dropped."""

    label: Annotated[str, AfterValidator(str.strip), Field(min_length=1, max_length=NAME_CHARACTERS)]
    pattern: (
        Annotated[str, Field(min_length=1, max_length=LONGEST_ENTRY)]
        | Annotated[list[dict[str, Any]], Field(min_length=1, max_length=100)]
    )


class Patterns(_Strict):
    kind: Literal["patterns"] = "patterns"
    patterns: Annotated[list[Pattern], Field(min_length=1, max_length=MOST_ENTRIES)]
    pipeline: ModelName = Field("blank:en", description="It cuts the tokens, and gives POS, LEMMA and so on.")

    @property
    def summary(self) -> str:
        return f"{counted(len(self.patterns), 'pattern')} on {self.pipeline}"


Rule = WordList | Expression | Cue
"""These mark one label, and need neither spaCy nor torch."""
RULE_KINDS = ("words", "regex", "cue")
RULE_LABEL = ""
"""A rule's own name for its one label."""

Definition = Annotated[Teacher | WordList | Expression | Cue | Patterns, Field(discriminator="kind")]
DEFINITION: TypeAdapter[Definition] = TypeAdapter(Definition)


class Draft(_Strict):
    """A source before it is stored."""

    definition: Definition
    name: str = Field("", description="Suggestions carry it. By default it is made up.")
    label: str = Field("", description="What a word list, regular expression or cue rule marks.")
    labels: dict[str, str] = Field(
        {},
        description="From a teacher's or pattern file's labels to the project's; the others are dropped. "
        "By default, they are matched by name.",
    )
    teaches: bool = Field(True, description="Whether models learn from it, or it only suggests.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_rule = isinstance(self.definition, Rule)
        if is_rule and (self.labels or not self.label.strip()):
            raise InputError("Give the one label that this rule marks.")
        if self.label and not is_rule:
            raise InputError("This source has labels of its own. Map them onto the project's instead.")
        return self

    @property
    def mapping(self) -> dict[str, str]:
        return {RULE_LABEL: self.label} if self.label else self.labels


def draft_from(values: dict[str, Any]) -> Draft:
    try:
        return Draft.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        field = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "source")
        raise InputError(f"Check the {field}. {first['msg']}.") from None
