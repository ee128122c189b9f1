"""Details that only the pictures hold: retrieval, and then the vision-language model."""

import re
from collections.abc import Sequence

import numpy as np

from ..answers import Answer, Evidence
from ..inventory.naming import COLOURS, MATERIALS
from ..language.nouns import counted, nouns_in
from ..language.plans import IT
from ..language.text_embeddings import embed_nouns
from .inquiry import ABSTRACT, Inquiry, UnanswerableError
from .story import Story

MOST_PICTURES = 3
APART_S = 2.0
IS_YES_OR_NO = re.compile(r"\s*(?:is|are|was|were|do|does|did|has|have|had|can|could)\b", re.IGNORECASE)


def quality(inquiry: Inquiry) -> Answer:
    subject, models = inquiry.plan.subjects[0], inquiry.inventory.components.models
    found = [inquiry.topic] if subject == IT and inquiry.topic else [one.best for one in inquiry.needed(subject)]
    glimpse = inquiry.topic = max(found, key=lambda one: one.score)
    evidence, choices = inquiry.evidence(glimpse), COLOURS if inquiry.plan.relation == "colour" else MATERIALS
    texts = embed_nouns(models, [f"{choice} {glimpse.noun}" for choice in choices])
    value = choices[int((texts @ models.embed_image(evidence.image)).argmax())]
    inquiry.steps.append(f"Compared its clearest crop with {len(choices)} {inquiry.plan.relation}s.")
    return inquiry.answer(f"The {glimpse.noun} looks {value}.", value, [evidence])


def describe(inquiry: Inquiry) -> Answer:
    inventory, search, text = inquiry.inventory, inquiry.search, inquiry.text
    if inquiry.plan.subjects == (IT,) and inquiry.topic:
        evidence = inquiry.evidence(inquiry.topic)
        return read(inquiry, [evidence], [f"This is the {inquiry.topic.noun}."], [evidence.image])
    story = Story(inquiry)
    lines = [line for line in story.matching(text) if line.keyframe_id in inquiry.scope][:2]
    if not lines:
        inquiry.insist_on_nouns(text)
    if not inquiry.scope:
        raise UnanswerableError(f"I wasn't watching{inquiry.scope_text}.")
    shown = [inventory.evidence_at(line.keyframe_id) for line in lines]
    # A whole frame says little of a small thing in it, so the thing's own best view comes first.
    for readings in nouns_in(text, inventory.vocabulary.meanings)[:1]:
        noun = next((one for one in readings if one in inventory.vocabulary.meanings and one not in ABSTRACT), "person")
        if noun != "person" and (found := inquiry.appearances(noun)):
            inquiry.topic = max((one.best for one in found), key=lambda one: one.score)
            shown.append(inquiry.evidence(inquiry.topic))
    likeness = np.where(np.isin(search.keyframe_ids, list(inquiry.scope)), search.likeness(text), -np.inf)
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
    text = f"From {counted(len(images), 'picture')}: {reply}" if reply else "I can't tell."
    return inquiry.answer(text, verdict[1].casefold() == "yes" if verdict else reply or None, shown)
