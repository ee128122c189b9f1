"""Reads a question into a plan. What no pattern covers whole goes to the pictures, never to a different question."""

import re
from collections.abc import Container, Iterable, Iterator

from .nouns import noun_of
from .plans import IT, LONGEST_PHRASE, Kind, Plan
from .times import TIME
from .wording import Wording

ROOM_KINDS = [
    "kitchen", "bathroom", "bedroom", "living room", "dining room", "office", "meeting room", "corridor", "garage",
    "classroom", "warehouse", "workshop", "garden", "street",
]  # fmt: skip
ROOM_SYNONYMS = {
    "lounge": "living room", "sitting room": "living room", "study": "office", "conference room": "meeting room",
    "hall": "corridor", "hallway": "corridor", "restroom": "bathroom", "washroom": "bathroom", "yard": "garden",
}  # fmt: skip
EVERYWHERE = r"(?:the|my|our|this) (?:whole |entire )?(?:flat|house|home|apartment|building)|the room"
HERE = r"(?:this|the current) (?:room|place)|here"

WE = r"(?:you|i|we|the camera|the robot)"
BE = r"(?:is|are|was|were)"
SEE = r"(?:see|seen|saw|spot|spotted|notice|noticed|observe|observed|find|found|count|counted|detect|detected|pass|passed|come across|encounter|encountered)"
SHOW = r"(?:appear(?:s|ed)?|show(?:s|ed|n)?(?: up)?|turn(?:s|ed)? up|pop(?:s|ped)? up|c[oa]mes? (?:up|into view)|(?:is |was |were )?seen|visible|spotted|present)"
BESIDE = r"(?:beside|near|nearest(?: to)?|next to|by|close to|closest to|around|at|in front of)"
THING = r"(?:something|(?:an?|the|some) (?:\w+ )?(?:thing|object|item))"
BRIEFLY = r"(?: briefly| for a (?:moment|second|while)| suddenly)?"
# What may follow the noun in "how many".
THERE = rf"(?: (?:{BE}|{SEE}|{SHOW}|{WE}|there|did|do|does|can|could|have|has|had|be|been|exist|got|own|it|the video|{EVERYWHERE}|contain|total|visit|visited|in))*"
NOW = r"(?P<now> (?:still|left|remain|remaining|now|right now|currently|at the moment)\b)"

# Slots: a and b are nouns, e and f are nouns or events, all is a list of those, and r is the relation.
PATTERNS: list[tuple[Kind, str, str | None]] = [
    (Kind.COUNT, rf"how (?:many times|often) (?:(?:did|have|has|does|do|{BE}) )?(?:{WE} {SEE} (?P<a>.+)|(?P<b>.+?) (?:been )?{SHOW})", "times"),
    (Kind.COUNT, rf"(?:how many|total|(?:what {BE} |give me |tell me )?(?:the )?(?:total )?(?:number|count) of|count(?: up)?(?: how many)?) (?P<any>.+?){THERE}(?:{NOW}{THERE})*", None),
    (Kind.BEEN_HERE, rf"(?:have|has|had|was|were|did) {WE} (?:already )?(?:been|come|visited|visit|seen|see)? ?(?:here|there|(?:in |to )?this (?:room|place))(?: before| already| earlier)?|(?:{WE} have been|is) (?:here|this (?:a )?(?:place|room) (?:{WE} (?:have|know).*|familiar)|this a (?:known|familiar) (?:place|room))(?: before)?|(?:do {WE} (?:recogni[sz]e|know) )?this (?:place|room)", None),
    (Kind.CHANGES, r"(?:what|which \w+|(?:(?:has|have|did|is|was)(?: there)? )?anything)(?: has| have| had| is| was| were| got| get)?(?: been)? (?P<r>changed?|different|moved?|gone|missing|removed|taken(?: away)?|disappear(?:ed)?|vanished|new|added)(?: since .+| from (?:before|last time)| between (?:the )?(?:two )?visits| now)?|(?:(?:list|show me|what are|are there|were there) )?(?:the |any )?(?:changes|differences)(?: since .+)?", None),
    (Kind.UNUSUAL, rf"(?:what|(?:did|was there|is there|has) (?:anything|something)|(?:(?:did|have) {WE} )?{SEE} anything|anything)(?: was| is| \w+ things?)? (?:unusual|strange|odd|weird|surprising|unexpected|out of (?:place|the ordinary))(?: things?| events?)?(?: happen(?:ed)?| occur(?:red)?| did {WE} {SEE})?|(?:(?:were there|list) )?(?:any |the )?(?:surprises|anomalies)|what surprised you", None),
    (Kind.ELSEWHERE, rf"{THING}{BRIEFLY} (?:{SHOW}|was){BRIEFLY} {BESIDE} (?P<a>.+?){BRIEFLY}[.,;] (?:so |and )?where (?:else|did .+ (?:also|again)).*|where else (?:did|was|does|have)(?: {WE} {SEE})? {THING} (?:that |which )?(?:{SHOW} |was )?{BRIEFLY} ?{BESIDE} (?P<b>.+?)(?: {SHOW})?", None),
    (Kind.APPEARANCES, rf"(?:which .*|what {BE} |give |list )?(?:the |in what |in which )(?:correct |right )?(?:order|sequence) (?:of (?:the )?(?:places|locations|spots) )?(?:in which |where |that |did |does |was )(?P<a>.+?) {SHOW}(?: in| at)?|(?:where|(?:in |at )?(?:which|what) (?:places|locations|spots)) (?:else |all )?(?:did|does|has|was) (?P<b>.+?) (?:been )?{SHOW}(?:,? (?:and )?in (?:what |which )?(?:order|sequence))?|(?:list |name |give |show me )(?:all |every |each )?(?:the )?(?:places?|locations?|spots?|times?) (?:where |that |in which )?(?P<c>.+?) {SHOW}(?:,? in order)?", None),
    (Kind.ORDER, rf"(?:{BE}|did|does|do)(?: {WE} {SEE})? (?P<e>.+?)(?: (?:first )?(?:{SHOW}|come|happen))? (?P<r>before|after|earlier than|later than|prior to|ahead of) (?:{WE} {SEE} |seeing )?(?P<f>.+?)(?: {SHOW}| was| did)?", None),
    (Kind.FIRST, rf"(?:which|what)(?: one| of (?:these|them|the two))? (?:did {WE} {SEE}|{SHOW}|came|comes|happened|happens|was) (?P<r>first|last|earlier|later)[,:.]? (?P<all>.+)|(?:which|what) of (?P<list>.+?) (?:did {WE} {SEE}|{SHOW}|came) (?P<s>first|last)|did {WE} {SEE} (?P<both>.+ or .+) (?P<t>first|last)", None),
    (Kind.FIRST, rf"in (?:what|which) order (?:did {WE} {SEE} (?P<all>.+)|(?:did|do|were) (?P<list>.+?) {SHOW})|(?:put|sort|order|list) (?P<both>.+?) (?:in (?:the )?order|by (?:time|when))\b.*", "all"),
    (Kind.NEXT, rf"what (?:did {WE} {SEE}|{SHOW}|came|comes)(?: just| right| immediately| next)? (?P<r>before|after) (?P<a>.+)", None),
    (Kind.WHEN, rf"(?:when|(?:at )?what time) (?:(?:did|have) {WE} last {SEE} (?P<a>.+)|was (?P<b>.+) last {SHOW}|was the last time (?:that )?{WE} {SEE} (?P<c>.+))", "last"),
    (Kind.WHEN, rf"(?:when|(?:at )?what (?:time|point|moment)|(?:during|in|at) (?:which|what) (?:part|period|span|seconds?)) (?:(?:did|do|can) {WE} (?:first )?{SEE}|was the first time (?:that )?{WE} {SEE}|does|did|do|{BE}(?: there)?)(?: this happen[:,])? (?P<events>.+?)(?: (?:first )?{SHOW}| happen)?|(?:find|locate|show me|jump to) the (?:moment|part|time|span|segment|scene|bit) (?:when|where|in which|that) (?P<then>.+)", None),
    (Kind.DISTANCE, rf"how (?:far|close|near|many met(?:re|er)s)(?: away| apart)? (?:{BE}|am) (?:(?:it|{WE}) (?:from|to) )?(?P<a>.+?)(?: (?:from|to|and) (?:here|me|us|you|(?P<b>.+?)))?(?: apart| away)?(?: in met(?:re|er)s)?|(?:what {BE} )?(?:the )?distance (?:between|from|to) (?P<c>.+?)(?: (?:and|to) (?P<d>.+?))?(?: in met(?:re|er)s)?", None),
    (Kind.ROUTE, rf"(?:how (?:(?:do|can|would|should) {WE}|to) (?:get|go|walk|drive)(?: back)?|(?:what is )?(?:the )?(?:way|route|path|directions)|(?:take|lead|guide) me|navigate|which way(?: is it)?)(?: from (?P<e>.+?))? to (?P<f>.+?)(?: from (?P<origin>.+))?", None),
    (Kind.NEAR, rf"(?:(?:what|which \w+|what (?:things|objects|items|else)) (?:{BE}|stands?|did {WE} {SEE})(?: there)?|{BE} there anything) {BESIDE} (?P<a>.+)", None),
    (Kind.QUALITY, rf"(?:what|which) (?P<r>colour|material) {BE} (?P<a>.+?)(?: made (?:of|from))?|what {BE} the (?P<s>colour|material) of (?P<b>.+)|what {BE} (?P<c>.+) (?P<t>made) (?:of|from)", None),
    (Kind.WHERE, rf"where (?:did {WE} first {SEE} (?P<a>.+)|was (?P<b>.+) first {SHOW})", "first"),
    (Kind.WHERE, rf"(?:where|(?:in )?(?:which|what) (?:room|place)) (?:{BE} (?P<a>.+?)(?: (?:last )?(?:seen|spotted)| located| kept| now| in)?|(?:did|have|can|could|do|will) {WE} (?:last )?(?:{SEE}|leave|left|put) (?P<b>.+?)(?: last)?|(?:has|did) (?P<c>.+) (?:gone|go)|has (?P<d>.+))|where (?:{WE} (?:last )?(?:{SEE}|left|put) (?P<g>.+)|(?P<h>.+) {BE})|(?:find|locate|show me|i can not find|what is the (?:location|position) of) (?P<i>.+)|{WE} (?:have )?(?:lost|misplaced|can not find) (?P<j>[^.]+)(?:\. where .*\b(?:it|them|they)\b.*)?", None),
    (Kind.CONTENTS, rf"what(?: (?:kinds? of )?(?:things|objects|items|stuff))? (?:{BE}(?: there)?|(?:(?:did|do|can|have) )?{WE} {SEE})|(?:list|name|show me) (?:everything|(?:all )?(?:the )?(?:things|objects|items))(?: {WE} (?:have )?{SEE})?", None),
    (Kind.EXISTS, rf"(?:{BE} there(?P<now> still)?|(?:did|have|do|can) {WE} (?:{SEE}|have|got)|does (?:the video|it) (?:show|contain|have)|(?:if|whether) (?:there {BE}|{WE} {SEE})) (?P<a>.+?)(?: {SHOW})?|(?:{BE}|did|does|has) (?P<b>.+?) (?:been )?(?:{SHOW}|there)|(?P<c>any .+)", None),
    (Kind.EXISTS, rf"{BE} (?P<a>.+) still (?:there|here|present|in its place)", "now"),
    (Kind.WHY, r"(?:why (?:did|does|do|is|was|were|are|has|had) |how come |what (?:caused|made|led to|causes|makes) |what (?:is|was) the (?:reason|cause) (?:that |for |of |why )?)(?P<text>.+)", None),
]  # fmt: skip
GRAMMAR = [(kind, re.compile(pattern), relation) for kind, pattern, relation in PATTERNS]
RELATIONS = {
    "before": "before|earlier than|prior to|ahead of", "after": "after|later than", "first": "first|earlier",
    "last": "last|later", "moved": "moved?", "gone": "gone|missing|removed|taken.*|disappear.*|vanished",
    "new": "new|added", "colour": "colour", "material": "material|made",
}  # fmt: skip
PRONOUNS = {"it", "that", "this", "them", "they", "those", "that one", "this one", "that thing", "there"}
LIST = re.compile(r",? (?:or|and) |, ")
# "Where did the man who took the bottle put the cup?" is about what an event involved.
TWO_HOPS = re.compile(
    r"(?P<ask>.*\b(?:the|that) (?:same )?[\w-]+(?: [\w-]+)?) (?P<event>(?:who|that|which) .+)|"
    r"(?P<first>.+?)[.;] (?P<second>.*\b(?:it|that|same|he|she|they|him|her|them)\b.*)"
)
LONGEST_PLANNED = 300


def plan(wording: Wording, known: Container[str], room_names: Iterable[str] = ()) -> Plan:
    """`known` holds nouns that are taken as they stand, and `room_names` those that the user has given."""
    text, options = wording.text, wording.options
    readings = _readings(text, [*room_names, *ROOM_KINDS, *ROOM_SYNONYMS]) if len(text) <= LONGEST_PLANNED else []
    for rest, place, time in readings:
        for kind, pattern, relation in GRAMMAR:
            if found := pattern.fullmatch(rest):
                try:
                    subjects, relation = _slots(kind, found, relation, known)
                    # "In this room" is how people ask for all that a scan shows.
                    where = None if place == "here" and kind in (Kind.COUNT, Kind.EXISTS) else place
                    return Plan(kind, subjects, relation, where, time, options)
                except ValueError:
                    continue
    if (found := TWO_HOPS.fullmatch(text)) and len(text) <= LONGEST_PHRASE and not re.match(r"how many", text):
        return Plan(Kind.WHY, (found["event"] or found["first"], found["ask"] or found["second"]), options=options)
    _, place, time = readings[0] if readings else (text, None, None)
    is_follow_up = re.search(r"\b(?:it|them|they|that one)\b", text) and not re.search(r"\b(?:the|an?|my) ", text)
    return Plan(Kind.DESCRIBE, (IT,) if is_follow_up else (), None, place, time, options)


def _readings(text: str, rooms: list[str]) -> list[tuple[str, str | None, str | None]]:
    """The text with its place and time taken out, and then as it stands."""
    rest, place, time = text, None, None
    if found := re.search(rf"(?:^|,? )({TIME.pattern})(?:,|\b|$)", rest):
        rest, time = (rest[: found.start()] + rest[found.end() :]).strip(), found[1]
    names = "|".join(map(re.escape, sorted(rooms, key=len, reverse=True)))
    # "Does the kitchen have a sink?" asks what is in it.
    rest = re.sub(rf"^what does (.*(?:{names})) (?:contain|hold|have)$", r"what is in \1", rest)
    rest = re.sub(rf"^does (.*(?:{names})) (?:contain|have) (.+)", r"is there \2 in \1", rest)
    named = rf"(?:the |my |our )?(?P<room>{names}|(?:place|room) \d+)"
    if found := re.search(
        rf"(?:^| )(?:(?:in|inside) (?:{named}|{EVERYWHERE})|(?P<here>(?:in )?(?:{HERE})))(?:,|$)", rest
    ):
        place = "here" if found["here"] else found["room"]
        rest = (rest[: found.start()] + rest[found.end() :]).strip()
    return [(rest, place, time), (text, None, None)]


def _slots(
    kind: Kind, found: re.Match[str], relation: str | None, known: Container[str]
) -> tuple[tuple[str, ...], str | None]:
    """Raises ValueError where a slot holds more than it may."""
    filled = {name: text for name, text in found.groupdict().items() if text}
    if filled.pop("now", None):
        relation = "now"
    if word := next((filled.pop(name) for name in "rst" if name in filled), None):
        relation = next((name for name, words in RELATIONS.items() if re.fullmatch(words, word)), None)
    if "text" in filled:
        return (filled["text"],), relation
    if events := filled.get("events") or filled.get("then"):
        parts = re.split(r",? (and then|then|before|after|while|as|and) ", events, maxsplit=3)
        phrases, joints = parts[::2], set(parts[1::2])
        if len(phrases) > 1 and min(len(phrase.split()) for phrase in phrases) > 1 and joints != {"and"}:
            return tuple(phrases[::-1] if "after" in joints else phrases), "while" if joints & {
                "while",
                "as",
            } else "then"
        return (_subject(events, known, is_noun=False),), None
    if kind == Kind.ROUTE and "origin" in filled:
        filled = {"e": filled["origin"], "f": filled["f"]}
    return tuple(_subjects(filled, known)), relation


def _subjects(filled: dict[str, str], known: Container[str]) -> Iterator[str]:
    for name, text in filled.items():
        for phrase in LIST.split(text) if name in ("any", "all", "list", "both") else [text]:
            yield _subject(phrase, known, is_noun=name not in ("e", "f", "all", "list", "both"))


def _subject(phrase: str, known: Container[str], is_noun: bool) -> str:
    if phrase in PRONOUNS:
        return IT
    if (noun := noun_of(phrase, known)) is None and is_noun:
        raise ValueError(f"{phrase!r} is more than a noun")
    return noun or phrase
