"""Two needles: find one moment, name what links it to another, and ask again with that name."""

import numpy as np

from ..answers import Answer
from ..language.nouns import nouns_in
from .inquiry import ABSTRACT, Inquiry, UnanswerableError
from .reading import read
from .story import Story, beyond

# A cause is more often near than far: this much is taken off for each doubling of the lines between.
REMOTENESS = 0.03


def why(inquiry: Inquiry) -> Answer:
    story, (event, *second_part) = Story(inquiry), inquiry.plan.subjects
    # "That was blown off" may say too little without what it is said of.
    if not (lines := story.matching(event) or story.matching(" ".join([*second_part, event]))):
        return _from_pictures(inquiry, event)
    first, numbers = lines[0], np.arange(len(story.texts))
    inquiry.steps.append(f"Found the first moment in the narration: {first.text!r}")
    scores = story.scores(first.text) - REMOTENESS * np.log2(1 + np.abs(numbers - first.number))
    # The second moment holds what the first left of the question, or else what the first added to it.
    rest = beyond(f"{second_part[0]} {event}", first.text) if second_part else beyond(first.text, event)
    if rest:
        scores += (2 if second_part else 1) * story.scores(rest)
    scores[numbers == first.number if second_part else numbers >= first.number] = -np.inf
    if not np.isfinite(scores.max()):
        evidence = [inquiry.inventory.evidence_at(first.keyframe_id)]
        return inquiry.answer(f"I know only this: {first.text}", None, evidence)
    second = story.line(int(scores.argmax()))
    bridge = story.bridge(first.number, second.number, event)
    inquiry.steps += [
        f"Named what links it to another: {bridge!r}." if bridge else "No word links it to another, so meaning must.",
        f"Asked again{f' about the {bridge}' if bridge else ''}, and found: {second.text!r}",
    ]
    shown = [inquiry.inventory.evidence_at(line.keyframe_id) for line in (first, second)]
    if second_part or inquiry.plan.options:
        return read(inquiry, shown, [line.text for line in sorted((first, second), key=lambda line: line.number)])
    return inquiry.answer(f"{first.text} Before that: {second.text}", second.text, shown)


def _from_pictures(inquiry: Inquiry, event: str) -> Answer:
    inventory, search = inquiry.inventory, inquiry.search
    inquiry.insist_on_nouns(inquiry.text)
    at = int(search.likeness(event).argmax())
    first = inventory.evidence_at(int(search.keyframe_ids[at]))
    named = (noun for own in nouns_in(event, inventory.vocabulary.meanings) for noun in own if noun not in ABSTRACT)
    prompt = f"Which object or person does this involve: {event}? Answer with one or two words."
    bridge = next((noun for noun in named if noun in inventory.vocabulary.meanings), None)
    bridge = bridge or inventory.components.reasoner.reply(prompt, [first.frame], 6).strip(" .").casefold()
    is_cause = len(inquiry.plan.subjects) == 1
    query = f"someone does something with the {bridge}" if is_cause else f"{inquiry.plan.subjects[1]}, {bridge}"
    lags_s = search.times_s - search.times_s[at]
    likeness = np.where(lags_s < -1 if is_cause else np.abs(lags_s) > 1, search.likeness(query), -np.inf)
    inquiry.steps += [
        f"Found the first moment at {inquiry.when(first.keyframe_id or 0)}.",
        f"Named the link: {bridge!r}.",
    ]
    if not np.isfinite(likeness.max()):
        raise UnanswerableError("I didn't see what came before that.")
    inquiry.steps.append(f"Asked again: {query!r}.")
    return read(inquiry, [first, inventory.evidence_at(int(search.keyframe_ids[likeness.argmax()]))], [])
