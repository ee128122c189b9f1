"""From a question to its answer: plan it as a query, carry that out, and fit the result to any options."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from inspect import getdoc
from typing import Any

from ...memory.objects.instances import Instance
from ..answers import Answer
from ..graph.scene_graph import SceneGraph
from ..inventory.inventory import Inventory
from ..language import queries
from ..language.nouns import plural
from ..language.planner import Reading, Terms, plan
from ..language.queries import Describe, Query, Several, Whether
from ..language.records import QueryError, Record, concrete
from ..language.selections import Objects, Places
from ..language.spelling import english_words
from ..language.wording import Wording, folded
from . import bridging, comparing, counting, directions, listing, locating, measuring, needles, reading, sequence
from .inquiry import Inquiry
from .members import Member, UnanswerableError
from .options import chosen
from .scope import Scope
from .selecting import Selector

ANSWERERS: dict[type[Query], Callable[[Inquiry[Any]], Answer]] = {
    queries.Count: counting.count,
    queries.Exists: counting.exists,
    queries.CompareCounts: counting.compare_counts,
    queries.Which: listing.which,
    queries.Group: listing.group,
    queries.Summary: listing.summary,
    queries.Holds: comparing.holds,
    queries.Choice: comparing.choice,
    queries.Alike: comparing.alike,
    queries.Rank: comparing.rank,
    queries.Measured: measuring.measured,
    queries.Difference: measuring.difference,
    queries.Where: locating.where,
    queries.BeenHere: locating.been_here,
    queries.Direction: directions.direction,
    queries.Route: directions.route,
    queries.Turns: directions.turns,
    queries.Changes: needles.what_changed,
    queries.Unusual: needles.unusual,
    queries.Appearances: needles.appearances,
    queries.Elsewhere: needles.elsewhere,
    queries.When: sequence.when,
    queries.Order: sequence.order,
    queries.Next: sequence.following,
    queries.Why: lambda inquiry: inquiry.within_scope(bridging.why(inquiry)),
    queries.Quality: reading.quality,
    queries.Describe: reading.describe,
}
PLANNING = """Turn the question about a video into a query. Reply with one JSON object and nothing else. An operation is
an object with its name under "op", and its fields. A Query may also have a place (a Selection) and a time, such as
"after 30 s". For example: {example}
{operations}
Question: {question}"""


class Conversation:
    """Answers one question after another, and remembers what the last was, and what it was about."""

    def __init__(self) -> None:
        self._topic: list[Member] = []
        self._last: Query | None = None
        self._graph: SceneGraph | None = None

    def graph(self, inventory: Inventory) -> SceneGraph:
        if self._graph is None or self._graph.inventory is not inventory:
            self._graph = SceneGraph(inventory)
        return self._graph

    def answer(self, question: str | Query, inventory: Inventory) -> Answer:
        graph, steps = self.graph(inventory), []
        if isinstance(question, Query):
            if type(question) not in (*ANSWERERS, Several, Whether) or any(
                isinstance(one, Describe) for one in question.walk()
            ):
                raise QueryError("a question for the pictures must be asked in words")
            read, text, question = Reading(question), repr(question), repr(question)
        else:
            terms = _terms(graph)
            wording = Wording.of(question, terms.names)
            if not wording.is_english:
                return Answer(
                    question, "I understand only English.", None, steps=["The question is in another language."]
                )
            if not re.search(r"\w", text := wording.spelled_out(wording.text)):
                return Answer(question, "I found no question in that.", None, steps=["There was nothing to plan."])
            read = plan(wording, terms, self._last)
        if not inventory.visits:
            return Answer(question, "I haven't watched anything yet.", None, steps=["The memory holds no keyframe."])
        if isinstance(read.query, Describe) and read.query.unread and inventory.components.settings.endpoint:
            read = Reading(replace(_planned_by_model(text, inventory, steps) or read.query, options=read.query.options))
        steps.append(f"Plan: {read.query}")
        self._topic = self._current(self._topic, graph)
        answer = self._carried_out(read.query, question, text, graph, steps)
        answer = chosen(answer, read.query.options, inventory.vocabulary) if read.query.options else answer
        return replace(answer, text=" ".join([answer.text, *read.notes]))

    def _carried_out(self, query: Query, question: str, text: str, graph: SceneGraph, steps: list[str]) -> Answer:
        if isinstance(query, Several):
            parts = (replace(one, place=one.place or query.place, time=one.time or query.time) for one in query.parts)
            answers = [self._carried_out(one, question, text, graph, steps) for one in parts]
            evidence = [item for one in answers for item in one.evidence]
            return Answer(
                question, " ".join(one.text for one in answers), [one.value for one in answers], None, steps, evidence
            )
        if isinstance(query, Whether):
            inner = replace(query.of, place=query.of.place or query.place, time=query.of.time or query.time)
            answer, self._last = self._carried_out(inner, question, text, graph, steps), replace(query, options={})
            if answer.value is None:
                return answer
            return replace(
                answer,
                text=f"{'No' if answer.value == 'nothing' else 'Yes'}. {answer.text}",
                value=answer.value != "nothing",
            )
        self._last, topic, self._topic = replace(query, options={}), self._topic, []
        try:
            places = query.place and Selector(graph, Scope(graph), topic, steps).needed(query.place)
            scope = Scope(graph, [one.place_id for one in places] if places else None, query.time)
            inquiry = Inquiry(question, text, query, graph, Selector(graph, scope, topic, steps), topic, steps)
            answer = ANSWERERS[type(query)](inquiry)
        except UnanswerableError as cause:
            return Answer(question, str(cause), None, steps=steps)
        self._topic = inquiry.topic if answer.evidence else []
        return answer

    @staticmethod
    def _current(topic: list[Member], graph: SceneGraph) -> list[Member]:
        """The topic as it stands in this snapshot, since more may have been watched."""
        inventory, place_ids = graph.inventory, {visit.id: visit.place_id for visit in graph.inventory.visits}
        instances = {one.id: one for one in inventory.instances} if topic else {}
        found = []
        for one in (one for one in topic if one.place_id in place_ids):
            if one.instance is None:
                found += [replace(one, place_id=place_ids[one.place_id])] * (
                    one.is_place or one.keyframe_id in inventory.keyframes
                )
            elif own := instances.get(one.instance.id) or graph.holder(one.instance.id) or _found_again(one, inventory):
                found.append(replace(one, instance=own, place_id=own.place_id))
        return found


def _found_again(member: Member, inventory: Inventory) -> Instance | None:
    """What only a second look found."""
    if member.instance is None or member.instance.id > 0:
        return None
    return next((one for one in inventory.believed(member.noun) if one.id == member.instance.id), None)


def _terms(graph: SceneGraph) -> Terms:
    names: dict[str, Objects | Places] = {
        folded(plural(name)): Objects(name, is_plural=True) for name in graph.given_names
    }
    names |= {name: Objects(name) for name in graph.given_names}
    names |= {folded(name): Places(folded(name)) for name in graph.places.given.values()}
    components = graph.inventory.components
    return Terms(components.vocabulary.meanings, names, english_words(components.models.checkpoints["spotter"].folder))


def _planned_by_model(text: str, inventory: Inventory, steps: list[str]) -> Query | None:
    kinds = (one for one in concrete(Record) if one is not Describe)
    operations = "\n".join(f"- {one.__mro__[1].__name__} {one.signature()}: {getdoc(one)}" for one in kinds)
    example = json.dumps(queries.Count(Objects("chair"), place=Places("kitchen")).to_json())
    reply = inventory.components.reasoner.reply(
        PLANNING.format(example=example, operations=operations, question=text), longest=300
    )
    try:
        return Query.from_json(json.loads(reply[reply.index("{") : reply.rindex("}") + 1]))
    except (ValueError, RecursionError, QueryError) as error:
        steps.append(f"The model's plan was refused: {error}.")
        return None
