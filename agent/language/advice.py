"""What to ask instead, for a question that is a computation on the graph but wasn't understood."""

import re

from .times import TIME

EXAMPLES = {
    r"how many\b|count\b|(?:is|are) there (?:more|fewer|less)\b": (
        'I can count by kind, colour, size, place, time and what things are on or next to, as in "How many red chairs '
        'are next to the table in the kitchen?"'
    ),
    r"how (?:far|close|big|large|tall|high|wide|deep)\b": (
        'I can measure objects and rooms, as in "How tall is the fridge?" or "How far is the sofa from the door?"'
    ),
    r"(?:in )?(?:which|what) (?:rooms?|places?)\b": (
        'I can choose rooms by their contents, size and visits, as in "Which room has the most chairs?"'
    ),
    r"where (?:is|are)\b": 'I can find things and rooms, as in "Where is the red mug in the kitchen?"',
}


def advice_for(text: str, unread: str) -> str | None:
    """None for a question that the pictures may be able to answer."""
    if TIME.fullmatch(unread):
        return 'I can take one time in a question, as in "What did you see between 10 and 20 s?"'
    return next((advice for start, advice in EXAMPLES.items() if re.match(rf"(?:and )?(?:{start})", text)), None)
