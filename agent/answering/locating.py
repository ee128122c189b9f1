"""Where things and places are, with a spot from which to reach them."""

from collections import Counter
from dataclasses import replace

from ...memory.objects.instances import Instance
from ...memory.places.relations import ABOVE, HAS_LEGS, INSIDE, NEXT_TO, NEXT_TO_M, ON, STANDS, UNDER
from ..answers import Answer, Evidence
from ..inventory.inventory import PRESENT
from ..language.nouns import counted, indefinite, plural
from ..language.phrasing import is_proper, listed
from ..language.queries import BeenHere, Where
from ..retrieval.landmarks import landmark_of
from .inquiry import Inquiry
from .members import Member

# From the most telling to the least.
PREPOSITIONS = {ON: "on", INSIDE: "in", UNDER: "under", NEXT_TO: "by", ABOVE: "above"}
# A long list is told by place, and only this many are told one by one.
MOST_TOLD = 8


def where(inquiry: Inquiry[Where]) -> Answer:
    members, scope, which = inquiry.selector.needed(inquiry.plan.of), inquiry.scope, inquiry.plan.which
    if members[0].is_place:
        return _where_places(inquiry, members)
    if which == "each" and len(members) > 1:
        return _where_each(inquiry, members)
    end = 0 if which == "first" else -1
    chosen = (
        min(members, key=lambda one: scope.views(one)[0])
        if which == "first"
        else max(members, key=lambda one: scope.views(one)[-1])
    )
    key = scope.clearest(chosen, scope.runs([chosen])[end])
    others = [one for one in members if one is not chosen]
    inquiry.topic, spot = [chosen, *others], spot_of(inquiry, chosen, key)
    what = chosen.noun if is_proper(chosen.noun) else indefinite(chosen.noun)
    text = f"I {'first' if which == 'first' else 'last'} saw {what} {spot}, at {inquiry.when(key)}."
    if chosen.instance and (status := inquiry.inventory.status(chosen.instance)) != PRESENT:
        text += f" It is no longer there ({status})."
    text += f" I know of {len(others)} more." * bool(others)
    return inquiry.answer(text, spot, [with_goal(inquiry, chosen, key), *map(inquiry.evidence, others)])


def been_here(inquiry: Inquiry[BeenHere]) -> Answer:
    inventory, is_new = inquiry.inventory, inquiry.plan.is_new
    now, last = inventory.visits[-1], max(inventory.keyframes)
    loops = [
        (key, old)
        for key, old in inventory.scene.loops
        if now.keyframe_id <= key <= last and old in inquiry.scope.moments
    ]
    before = [
        key for key in inquiry.places.keyframes(now.place_id) if key < now.keyframe_id and key in inquiry.scope.moments
    ]
    inquiry.steps.append(f"Found {counted(len(before), 'earlier view')} of this place, and {len(loops)} that match.")
    if not before and not (loops and last - loops[-1][0] < 3):
        text = f"I wasn't here{inquiry.scope_text}" if inquiry.scope.time else "this place is new to me"
        return inquiry.answer(
            f"{'Yes' if is_new else 'No'}, {text}.",
            is_new,
            [inventory.evidence_at(last)] * (last in inquiry.scope.moments),
        )
    key, old = loops[-1] if loops else (last, before[-1])
    text = f"This is {inquiry.places.label(now.place_id)}, and I was here at {inquiry.when(old)}."
    text = f"{'No' if is_new else 'Yes'}. {text}"
    return inquiry.answer(
        text, not is_new, [inventory.evidence_at(one) for one in (old, key) if one in inquiry.scope.moments]
    )


def spot_of(inquiry: Inquiry, member: Member, keyframe_id: int) -> str:
    """ "on the desk in the office (place 2)"."""
    beside = _landmark(inquiry, member.instance) if member.instance else None
    if beside is None and (name := landmark_of(inquiry.search, member.glimpse(keyframe_id))):
        beside = f"by the {name}"
    return f"{beside} " * bool(beside) + f"in {inquiry.places.label(member.place_id)}"


def with_goal(
    inquiry: Inquiry, member: Member, keyframe_id: int | None = None, start: Instance | None = None
) -> Evidence:
    evidence = inquiry.scaled(member, keyframe_id)
    if member.instance is None:
        return evidence
    goal = inquiry.graph.walks.goal(member.instance, start)
    inquiry.steps.append(
        "Chose a spot to stand from the walked path" + (f", {goal.route_m:.1f} m along it." if goal.route else ".")
    )
    return replace(evidence, goal_pose=goal.pose, route=goal.route)


def _landmark(inquiry: Inquiry, instance: Instance) -> str | None:
    """What it is on or in, or else the nearest large thing of another kind."""
    graph, name, ranked = inquiry.graph, inquiry.graph.name(instance), []
    for _, other in graph.nearby([instance], graph.likely_in[instance.place_id], NEXT_TO_M):
        shared, own = graph.geometry.shared(instance, other), graph.name(other)
        if shared and own and own not in (name, "person") and inquiry.inventory.status(other) == PRESENT:
            box, body = shared.body(instance).box, shared.body(other)
            for relation in graph.relations(instance, other):
                is_support = relation in (ON, INSIDE) or (
                    relation == UNDER and HAS_LEGS in body.traits and STANDS not in shared.body(instance).traits
                )
                if is_support or (
                    inquiry.inventory.counted[other].is_listed and max(body.box.size) > max(box.size) / 2
                ):
                    worth = (
                        is_support,
                        max(body.box.size) / (box.gap(body.box) + NEXT_TO_M),
                        relation != UNDER,
                        relation,
                        other.id,
                    )
                    ranked.append((worth, f"{PREPOSITIONS[relation]} {'the ' * (not is_proper(own))}{own}"))
    return max(ranked)[1] if ranked else None


def _where_each(inquiry: Inquiry[Where], members: list[Member]) -> Answer:
    inquiry.topic, spots = members, dict[str, list[Member]]()
    for one in members:
        key = inquiry.scope.clearest(one)
        spots.setdefault(
            spot_of(inquiry, one, key) if len(members) <= MOST_TOLD else f"in {inquiry.places.label(one.place_id)}", []
        ).append(one)
    ordered = sorted(spots, key=lambda spot: -len(spots[spot]))
    is_mixed, members = len({one.noun for one in members}) > 1, [one for spot in ordered for one in spots[spot]]
    phrases = [f"{_by_noun(spots[spot]) if is_mixed else len(spots[spot])} {spot}" for spot in ordered]
    what = f"{len(members)} {'things' if is_mixed else plural(members[0].noun)}{inquiry.scope_text}"
    text = (
        f"I saw {what}, all {ordered[0]}" if len(ordered) == 1 and not is_mixed else f"I saw {what}: {listed(phrases)}"
    )
    text += f". The first is at {inquiry.when(inquiry.scope.clearest(members[0]))}."
    return inquiry.answer(
        text, "; ".join(ordered), [with_goal(inquiry, members[0]), *map(inquiry.evidence, members[1:])]
    )


def _where_places(inquiry: Inquiry[Where], members: list[Member]) -> Answer:
    inquiry.topic, places, lines = members, inquiry.places, []
    for one in members[:MOST_TOLD]:
        runs, doors = inquiry.scope.runs([one]), list(map(places.label, inquiry.graph.walks.doorways[one.place_id]))
        spans = [
            f"from {inquiry.when(run[0])} to {inquiry.when(run[-1], inquiry.scope.end_s(run[-1]))}" for run in runs[-3:]
        ]
        line = f"That is {places.label(one.place_id)}" if len(members) == 1 else f"One is {places.label(one.place_id)}"
        line += f", which opens onto {listed(doors)}" if doors else ""
        lines.append(
            f"{line}. I was there {listed(spans)}, and the picture is from {inquiry.when(inquiry.scope.clearest(one))}."
        )
    return inquiry.answer(
        " ".join(lines), ", ".join(places.label(one.place_id) for one in members), map(inquiry.evidence, members)
    )


def _by_noun(members: list[Member]) -> str:
    return listed([counted(number, noun) for noun, number in Counter(one.noun for one in members).items()])
