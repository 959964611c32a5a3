"""From a teacher's labels to a project's."""

from collections.abc import Mapping, Sequence

from spanloop.errors import InputError
from spanloop.sources.definitions import Definition, Teacher

NUMERIC_TYPES = ("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL")

_PERSON = ("PER", "PERSON", "PERS")
_ORGANISATION = ("ORG", "ORGANISATION", "ORGANIZATION")
_LOCATION = ("LOC", "LOCATION", "PLACE")
_OTHER = ("MISC", "MISCELLANEOUS")
# Other names for the same thing, and the broader CoNLL type that each of OntoNotes' falls under.
_STAND_INS = {
    **{name: names for names in (_PERSON, _ORGANISATION, _LOCATION, _OTHER) for name in names},
    **dict.fromkeys(("GPE", "FAC"), _LOCATION),
    **dict.fromkeys(("NORP", "EVENT", "WORK_OF_ART", "PRODUCT", "LAW", "LANGUAGE"), _OTHER),
}


def settled(
    definition: Definition, own: Sequence[str], wanted: Mapping[str, str], project_labels: Sequence[str]
) -> dict[str, str]:
    """The mapping that was asked for, or else one by name. A project with no labels takes the source's."""
    listed = ", ".join(own)
    if unknown := wanted.keys() - own:
        raise InputError(f"This source has no label {min(unknown)!r}. Its labels are: {listed}.")
    if wanted:
        return dict(wanted)
    drops_numeric = isinstance(definition, Teacher) and not definition.numeric
    kept = [name for name in own if not (drops_numeric and name.upper() in NUMERIC_TYPES)]
    ours = project_labels or kept
    by_name = {label.upper(): label for label in ours} | {label: label for label in ours}
    mapping = {}
    for name in kept:
        candidates = (name, name.upper(), *_STAND_INS.get(name.upper(), ()))
        if label := next((by_name[each] for each in candidates if each in by_name), None):
            mapping[name] = label
    if not mapping:
        raise InputError(
            f"None of this source's labels ({listed}) is taken for one of the project's "
            f"({', '.join(project_labels) or 'none yet'}). Map them, as in {own[0]}={[*ours, *own][0]}."
        )
    return mapping
