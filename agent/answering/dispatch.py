"""From a question to its answer: plan it, carry the plan out, and fit the result to any options."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from ..answers import Answer
from ..graph.scene_graph import SceneGraph
from ..inventory.inventory import Inventory
from ..language.planner import plan
from ..language.plans import FORMS, Kind, Plan
from ..language.wording import Wording
from ..retrieval.places import PlaceNames
from ..retrieval.search import Glimpse, Search
from . import bridging, counting, needles, reading, sequence, space
from .inquiry import Inquiry, UnanswerableError
from .story import stems

ANSWERERS: dict[Kind, Callable[[Inquiry], Answer]] = {
    Kind.COUNT: counting.count,
    Kind.EXISTS: counting.exists,
    Kind.WHERE: space.where,
    Kind.NEAR: space.near,
    Kind.CONTENTS: space.contents,
    Kind.DISTANCE: space.distance,
    Kind.ROUTE: space.route,
    Kind.BEEN_HERE: space.been_here,
    Kind.CHANGES: needles.what_changed,
    Kind.UNUSUAL: needles.unusual,
    Kind.APPEARANCES: needles.appearances,
    Kind.ELSEWHERE: needles.elsewhere,
    Kind.WHEN: sequence.when,
    Kind.ORDER: sequence.order,
    Kind.FIRST: sequence.first,
    Kind.NEXT: sequence.following,
    Kind.WHY: bridging.why,
    Kind.QUALITY: reading.quality,
    Kind.DESCRIBE: reading.describe,
}
PLANNING = """Turn the question about a video into a plan. Reply with one JSON object and nothing else. Its keys:
kind; subjects, a list of singular nouns or short events; and where the question has them, relation, place and time.
The kinds:
{kinds}
Question: {question}"""


class Conversation:
    """Answers one question after another, and remembers what the last was about."""

    def __init__(self) -> None:
        self._topic: Glimpse | None = None
        self._graph: SceneGraph | None = None

    def graph(self, inventory: Inventory) -> SceneGraph:
        if self._graph is None or self._graph.inventory is not inventory:
            self._graph = SceneGraph(inventory)
        return self._graph

    def answer(self, question: str, inventory: Inventory) -> Answer:
        wording = Wording.of(question)
        if not wording.is_english:
            return Answer(question, "I understand only English.", None, steps=["The question is in another language."])
        if not re.search(r"\w", wording.text):
            return Answer(question, "I found no question in that.", None, steps=["There was nothing to plan."])
        if not inventory.visits:
            return Answer(question, "I haven't watched anything yet.", None, steps=["The memory holds no keyframe."])
        search, places = self.graph(inventory).search, self.graph(inventory).places
        names = [name.casefold().removeprefix("the ") for name in places.given.values()]
        chosen, steps = plan(wording, inventory.vocabulary.meanings, names), []
        if chosen.kind == Kind.DESCRIBE and inventory.components.settings.endpoint:
            chosen = _planned_by_model(wording, inventory, steps) or chosen
        topic = self._topic if self._topic and self._topic.keyframe_id in inventory.keyframes else None
        inquiry = Inquiry(question, wording.text, chosen, inventory, search, places, topic, [*steps, f"Plan: {chosen}"])
        try:
            answer = ANSWERERS[chosen.kind](inquiry)
        except UnanswerableError as cause:
            self._topic = None
            return inquiry.answer(str(cause), None)
        self._topic = inquiry.topic if answer.evidence else None
        return _chosen(answer, wording.options) if wording.options else answer


def _planned_by_model(wording: Wording, inventory: Inventory, steps: list[str]) -> Plan | None:
    kinds = "\n".join(
        f"- {kind}: {form.meaning}. Relation: {' or '.join(map(json.dumps, form.relations))}"
        for kind, form in FORMS.items()
    )
    reply = inventory.components.reasoner.reply(PLANNING.format(kinds=kinds, question=wording.text), longest=80)
    try:
        return Plan.from_json(json.loads(reply[reply.index("{") : reply.rindex("}") + 1]), wording.options)
    except ValueError as error:
        steps.append(f"The model's plan was refused: {error}.")
        return None


def _chosen(answer: Answer, options: dict[str, str]) -> Answer:
    """The option that says what the answer says. For a count, the nearest within its range."""
    value = answer.value
    if value is None or (isinstance(value, str) and value in options):
        return answer
    if isinstance(value, bool):
        words = ("yes", "true") if value else ("no", "false")
        worth = {letter: float(text.casefold().startswith(words)) for letter, text in options.items()}
    elif isinstance(value, int) and answer.range:
        numbers = {letter: int(text) for letter, text in options.items() if text.isdecimal()}
        worth = {
            letter: 1 / (1 + abs(own - value))
            for letter, own in numbers.items()
            if answer.range[0] <= own <= answer.range[1]
        }
    else:
        said = list(stems(str(value)))
        worth = {letter: _agreement(said, list(stems(text))) for letter, text in options.items()}
    best = [letter for letter in worth if worth[letter] == max(worth.values()) > 0]
    if not best or (len(best) > 1 and not answer.range):
        return replace(answer, value=None, text=f"{answer.text} No option fits.")
    return replace(answer, value=best[0], text=f"{best[0]}. {answer.text}")


def _agreement(said: list[str], option: list[str]) -> float:
    """The share of the option's words that were said, and a little more if in the same order."""
    shared = [word for word in option if word in said]
    return len(shared) / max(len(option), 1) * (1.1 if shared == [word for word in said if word in option] else 1)
