"""The subject of a question, with all that the question says of it."""

from ..selections import (
    Condition,
    Related,
    Relation,
    Selection,
    narrowed,
)  # fmt: skip
from .words import DO, OWN, THERE, rule


@rule(
    "subject",
    f"<some=things> {THERE} [<said=conditions> {THERE}]",
    f"<some=places> {THERE} [<said=place_conditions> {THERE}]",
)
@rule(
    "subject",
    f"of <some=pronoun> {THERE} [<said=conditions>]",
    f"of <some=things> {THERE} [<said=conditions>]",
    f"of <some=places> {THERE} [<said=place_conditions>]",
)
def with_said(some: Selection, said: Condition | None = None) -> Selection:
    """What is counted or listed, with all that is said of it."""
    return narrowed(some, said) if said else some


@rule("subject", f"<things> {DO} <places> {OWN} [in it] [<conditions>]")
def _of_places(things: Selection, places: Selection, conditions: Condition | None = None) -> Selection:
    return with_said(narrowed(things, Related("in", places)), conditions)


@rule("subject", f"<things> {DO} <thing> {OWN} <relation> it")
def _borne(things: Selection, thing: Selection, relation: Relation) -> Selection:
    return narrowed(things, Related(relation, thing))
