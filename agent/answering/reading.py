"""Details that only the pictures hold: retrieval, and then the vision-language model."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..answers import Answer, Evidence
from ..language.advice import advice_for
from ..language.nouns import counted, nouns_in
from ..language.phrasing import listed
from ..language.queries import Describe, Quality
from ..language.selections import COLOURS, MATERIALS, Either, Objects, Previous
from .inquiry import ABSTRACT, Inquiry
from .members import Member, UnanswerableError, sure
from .story import Story

MOST_PICTURES, MOST_LOOKED_AT = 3, 40
APART_S = 2.0
IS_YES_OR_NO = re.compile(r"\s*(?:is|are|was|were|do|does|did|has|have|had|can|could)\b", re.IGNORECASE)


def quality(inquiry: Inquiry[Quality]) -> Answer:
    plan, members = inquiry.plan, inquiry.selector.needed(inquiry.plan.of)
    is_many = getattr(plan.of, "is_plural", False) or isinstance(plan.of, Either)
    choices, shown = COLOURS if plan.quality == "colour" else MATERIALS, members[: MOST_LOOKED_AT if is_many else 1]
    inquiry.topic, found = shown, [quality_of(inquiry, one, choices) for one in shown]
    inquiry.steps.append(f"Compared the clearest view of each with {len(choices)} {plan.quality}s.")
    counts, evidence = Counter(found).most_common(), list(map(inquiry.evidence, shown))
    if isinstance(plan.of, Either) and len({one.noun for one in shown}) == len(shown):
        phrases = [f"{inquiry.the(one)} looks {own}" for one, own in zip(shown, found)]
        return inquiry.answer(f"{listed(phrases)}.", ", ".join(found), evidence)
    if len(shown) == 1:
        others = f" That is the surest of {len(members)}, at {inquiry.when(inquiry.scope.clearest(shown[0]))}." * (
            len(members) > 1
        )
        return inquiry.answer(f"{inquiry.the(shown[0])} looks {found[0]}.{others}", found[0], evidence)
    told = counts[0][0] if len(counts) == 1 else listed([f"{own} ({number})" for own, number in counts])
    return inquiry.answer(f"{inquiry.phrasing.definite(plan.of, True)} look {told}.", counts[0][0], evidence)


def quality_of(inquiry: Inquiry, member: Member, choices: list[str]) -> str:
    if member.is_place:
        return inquiry.places.quality(member.place_id, choices)
    components, own = inquiry.inventory.components, member.instance.detection_ids[0] if member.instance else -1
    vector = components.crops.vector(own) if own > 0 else components.models.embed_image(inquiry.evidence(member).image)
    return inquiry.graph.quality(vector, member.noun, choices)


def describe(inquiry: Inquiry[Describe]) -> Answer:
    inventory, search, text, plan, moments = (
        inquiry.inventory,
        inquiry.search,
        inquiry.text,
        inquiry.plan,
        inquiry.scope.moments,
    )
    if plan.of and (inquiry.topic or not isinstance(plan.of, Previous)):
        inquiry.topic = inquiry.selector.needed(plan.of)[:1]
        evidence = inquiry.evidence(inquiry.topic[0])
        return read(inquiry, [evidence], [f"This is {inquiry.the(inquiry.topic[0])}."], [evidence.image])
    story = Story(inquiry)
    lines = [line for line in story.matching(text) if line.keyframe_id in moments][:2]
    if plan.unread and not (lines or plan.options):
        if advice := advice_for(text, plan.unread):
            raise UnanswerableError(f'I didn\'t understand "{plan.unread}". {advice}')
        inquiry.notes.append(
            f'I couldn\'t look up "{plan.unread}". I can be surer of what is where, how many, how big and when.'
        )
    if not lines:
        inquiry.insist_on_nouns(text)
    if not moments:
        raise UnanswerableError(f"I wasn't watching{inquiry.scope_text}.")
    shown = [inventory.evidence_at(line.keyframe_id) for line in lines]
    # A whole frame says little of a small thing in it, so the thing's own best view comes first.
    known = (
        one
        for own in nouns_in(text, inventory.vocabulary.meanings)
        for one in own
        if one in inventory.vocabulary.meanings
    )
    noun = next((one for one in known if one not in ABSTRACT), "person")
    if noun != "person" and (found := sure(inquiry.selector.select(Objects(noun)))):
        inquiry.topic = found[:1]
        shown.append(inquiry.evidence(found[0]))
    likeness = np.where(np.isin(search.keyframe_ids, list(moments)), search.likeness(text), -np.inf)
    while len(shown) < MOST_PICTURES and np.isfinite(likeness.max()):
        best = int(likeness.argmax())
        likeness[np.abs(search.times_s - search.times_s[best]) < APART_S] = -np.inf
        if all(item.keyframe_id != search.keyframe_ids[best] for item in shown):
            shown.append(inventory.evidence_at(int(search.keyframe_ids[best])))
    inquiry.steps.append(f"Retrieved the {len(shown)} moments most like the question.")
    return read(inquiry, shown, [line.text for line in lines])


def read(
    inquiry: Inquiry, shown: list[Evidence], narration: Sequence[str], images: Sequence[np.ndarray] = ()
) -> Answer:
    """Put the question to the vision-language model, with these moments in time order."""
    images = images or [item.frame for item in sorted(shown, key=lambda item: item.keyframe_id or 0)]
    options = inquiry.plan.options
    if options:
        listing = "\n".join(f"{letter}. {text}" for letter, text in options.items())
        manner = f"Choices:\n{listing}\nAnswer with the letter."
    else:
        manner = "Answer yes or no." if IS_YES_OR_NO.match(inquiry.text) else "Answer in one short sentence."
    prompt = "\n".join([*narration, f"Question: {inquiry.text.capitalize()}?", manner])
    reply = inquiry.inventory.components.reasoner.reply(prompt, images).removeprefix("Answer:").strip()
    inquiry.steps.append(f"The vision-language model read {len(images)} of them, and replied {reply!r}.")
    if options:
        letter = next((one for one in re.findall(r"\b[A-Z]\b", reply) if one in options), None)
        return inquiry.answer(f"{letter}. {options[letter]}" if letter else reply, letter, shown)
    verdict = re.match(r"(yes|no)\b", reply, re.IGNORECASE) if IS_YES_OR_NO.match(inquiry.text) else None
    # The model saw a few frames, and the reader should know that its word rests on no more.
    text = (
        f"From {counted(len(images), 'picture')}, as a guess that may well be wrong: {reply}"
        if reply
        else "I can't tell."
    )
    return inquiry.answer(text, verdict[1].casefold() == "yes" if verdict else reply or None, shown)
