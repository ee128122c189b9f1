"""Reads a question into a query. Each of its words is parsed, or is named as not understood."""

import re
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from textwrap import shorten
from typing import Any

from .grammar import GRAMMAR, Context
from .nouns import plural
from .parsing import Parse
from .queries import Count, Describe, Direction, Query, Rank, Several, Turns, Which, Why
from .records import LONGEST_PHRASE, QueryError
from .rooms import ROOM_WORDS
from .selections import ANYTHING, Objects, Places, Previous, Top, sharing_place
from .spelling import CHAT, SMALL_WORDS, respelled, slips
from .times import NUMBERS, TIME
from .wording import Wording

TOKEN = re.compile(
    r"\d+(?:[.:]\d+)*(?:st|nd|rd|th)?|'s\b|w/o?(?!\w)|[^\W\d]\w*|[\ue000-\uf8ff]|[.,;:()\u2013\u2014]| - "
)
# "Where did the man who took the bottle put the cup?" is about what an event involved.
TWO_HOPS = re.compile(
    r"(?P<ask>.*\b(?:the|that) (?:same )?[\w-]+(?: [\w-]+)?) (?P<event>(?:who|that|which) .+)|"
    r"(?P<first>.+?)[.;] (?P<second>.*\b(?:it|that|same|he|she|they|him|her|them)\b.*)"
)
ASKS = re.compile(r"(?:and )?(?:how|what|which|where|when|who|why|is|are|was|were|do|does|did|can|could|has|have)\b")
SECOND_QUESTION = re.compile(r",? (?:and|but|also|then) |[,;] ")
HAS_VERB = re.compile(r"\b(?:is|are|was|were|do|does|did|have|has)\b")
LONGEST_SENTENCE, MOST_SENTENCES = 60, 30


@dataclass(frozen=True)
class Terms:
    """The words of one memory."""

    nouns: Collection[str]
    names: Mapping[str, Objects | Places] = field(default_factory=dict)
    """What each name that the user has given selects."""
    english: Container[str] = ()
    """Real words, which are no typos. Without any, nothing is respelled."""


@dataclass
class Reading:
    query: Query
    notes: list[str] = field(default_factory=list)
    """For the user: words that were respelled, or that went unused."""


def plan(wording: Wording, terms: Terms, last: Query | None = None) -> Reading:
    """`last` is the question before, which a fragment leans on."""
    planner = _Planner(wording, terms, last)
    return Reading(planner.with_options(planner.read()), planner.notes)


class _Planner:
    def __init__(self, wording: Wording, terms: Terms, last: Query | None) -> None:
        self.notes: list[str] = []
        self._wording, self._terms = wording, terms
        self._context = Context(terms.nouns, {mark: terms.names[name] for mark, name in wording.names.items()}, last)
        self._unread = ""

    def read(self) -> Query:
        text = self._wording.text
        sentences = text.split(". ")
        is_short = len(sentences) <= MOST_SENTENCES
        if is_short and (
            query := self._sentence(text, self._context) or (len(sentences) > 1 and self._passage(sentences))
        ):
            return query
        spelled = self._wording.spelled_out(text)
        if (
            len(spelled) <= LONGEST_PHRASE
            and not spelled.startswith("how many")
            and (found := TWO_HOPS.fullmatch(spelled))
        ):
            return Why((found["event"] or found["first"], found["ask"] or found["second"]))
        return self._described(text)

    def with_options(self, query: Query) -> Query:
        """Options say what is ranked, or which directions there are to choose from, where the question doesn't."""
        options = self._wording.options
        texts = [text.casefold().rstrip(".") for text in options.values()]
        if isinstance(query, Direction) and not query.choices and len(texts) > 1:
            sides = [self._parsed(text, "directions") for text in texts]
            query = replace(query, choices=tuple(side for own in sides for side in own)) if all(sides) else query
        if isinstance(query, Which) and isinstance(of := query.of, Objects) and of.noun == ANYTHING and len(texts) > 1:
            among = tuple(self._parsed(text, "thing") for text in texts)
            if len(of.where) == 1 and isinstance(top := of.where[0], Top) and top.rank == 1 and all(among):
                query = Rank(among, top.measure, top.extreme, place=query.place, time=query.time)
        return replace(query, options=options)

    def _passage(self, sentences: list[str]) -> Query | None:
        """Questions, and the statements that set them up: a point of view, or the steps of a walk."""
        context, queries, frames, steps, unused = self._context, list[Query](), [], [], []
        for sentence in sentences:
            if step := self._parsed(sentence, "step"):
                steps.append(step)
            elif frame := self._parsed(sentence, "frames"):
                frames.append((frame, sentence))
            elif query := self._sentence(sentence, context, may_lean=bool(queries)):
                queries.append(query)
                context = replace(context, last=query)
            elif ASKS.match(sentence) and queries:
                queries.append(self._described(sentence))
            else:
                unused.append(sentence)
        try:
            queries += [Turns(tuple(steps))] if steps else []
            if not queries or (unused and any(isinstance(one, Previous) for one in queries[0].walk())):
                return None
            for frame, _ in frames:
                queries[-1] = frame(queries[-1])
        except QueryError:
            return None
        if any(map(ASKS.match, unused)):
            queries = [*(self._described(one) for one in unused if ASKS.match(one)), *queries]
        if remarks := [
            shorten(self._wording.spelled_out(one).strip(" ')"), 60, placeholder="\u2026")
            for one in unused
            if not ASKS.match(one) and re.search(r"\w", one)
        ]:
            self.notes.append("I made no use of " + ", ".join(f'"{one}"' for one in remarks) + ".")
        return _together(queries)

    def _sentence(self, text: str, context: Context, may_lean: bool = True) -> Query | None:
        """One question or two, as typed or else respelled. Free text, such as an event, is never respelled."""
        if len(TOKEN.findall(text)) > LONGEST_SENTENCE:
            self._unread = text
            return None
        symbols = ("sentence", "follow_up") if may_lean else ("sentence",)
        spelled, slipped = self._respelled(text)
        query = self._timed(spelled, context, symbols) or self._two(spelled, context)
        unread = self._unread
        if query is None and (query := self._timed(text, context, ("late_sentence",))):
            return query
        for word, meant, guess in self._small_slips(spelled) if query is None else ():
            if query := self._timed(guess, context, symbols[:1]):
                slipped[word] = meant
                break
        if query and slipped:
            self.notes.append("I read " + ", ".join(f'"{word}" as "{meant}"' for word, meant in slipped.items()) + ".")
        self._unread = unread
        return query

    def _two(self, text: str, context: Context) -> Query | None:
        unread = self._unread
        for joint in list(SECOND_QUESTION.finditer(text))[:6]:
            if first := self._timed(text[: joint.start()], context, ("sentence",)):
                rest, after = (
                    "and " + text[joint.end() :].removeprefix("if so ").lstrip(", "),
                    replace(context, last=first),
                )
                if second := self._timed(rest, after, ("sentence", "follow_up", "late_sentence")) or self._two(
                    rest, after
                ):
                    if (
                        isinstance(first, Count)
                        and isinstance(second, Count)
                        and not HAS_VERB.search(text, 0, joint.start())
                    ):
                        # "How many chairs and how many tables are in the kitchen?"
                        first = replace(first, of=sharing_place(first.of, second.of), time=first.time or second.time)
                    return _together([first, second])
        self._unread = unread
        return None

    def _timed(self, text: str, context: Context, symbols: tuple[str, ...]) -> Query | None:
        """With its time taken out, wherever that stands, and then as it is."""
        for rest, time in dict.fromkeys([_without_time(text), (text, None)]):
            words = _words(rest)
            parse = Parse(GRAMMAR, words, context)
            for symbol in symbols:
                if (query := parse.whole(symbol)) and (time or query is not context.last):
                    return replace(query, time=time or query.time)
            if time or not TIME.search(text):
                self._unread = " ".join(words[parse.furthest :] or words).replace(" ,", ",").strip(", ")
        return None

    def _parsed(self, text: str, symbol: str) -> Any:
        words = _words(text)
        return Parse(GRAMMAR, words, self._context).whole(symbol) if 0 < len(words) <= LONGEST_SENTENCE else None

    def _respelled(self, text: str) -> tuple[str, dict[str, str]]:
        known, english, slipped = _known_words(tuple(self._terms.nouns)), self._terms.english, {}

        def anew(found: re.Match[str]) -> str:
            if (word := found[0]) in CHAT or not english:
                return CHAT.get(word, word)
            if (meant := respelled(word, known, english)) != word:
                slipped[word] = meant
            return meant

        return re.sub(r"(?<![\w'])(?:w/o?(?!\w)|[a-z]\w*)", anew, text), slipped

    def _small_slips(self, text: str) -> Iterator[tuple[str, str, str]]:
        """For the first word that wasn't read, and the first of all: each small word that it may be a slip for."""
        for word in dict.fromkeys(
            [*self._unread.split()[:1], *text.split()[:1], *{"their"}.intersection(text.split())]
        ):
            near = {*slips(word), "there" if word == "their" else ""} if word.isalpha() and 1 < len(word) < 7 else set()
            for meant in (
                one
                for one in SMALL_WORDS
                if one in near and one != word and word not in ("on", "or", "off", "it", "if", "as", "at", "and")
            ):
                yield word, meant, re.sub(rf"\b{word}\b", meant, text, count=1)

    def _described(self, text: str) -> Query:
        """For the pictures, within any place and time that it names."""
        rest, time = _without_time(text)
        words = _words(rest)[-LONGEST_SENTENCE:]
        tails = (words[at + 1 :] for at, word in enumerate(words) if word in ("in", "inside"))
        found = (
            Parse(GRAMMAR, tail[:end], self._context).whole("place")
            for tail in tails
            for end in range(min(len(tail), 8), 0, -1)
        )
        is_follow_up = re.search(r"\b(?:it|them|they|that one)\b", text) and not re.search(r"\b(?:the|an?|my) ", text)
        known = _known_words(tuple(self._terms.nouns))
        strange = [word for word in _words(self._respelled(rest)[0]) if word.isalpha() and word not in known]
        strange = [second[0]] if (second := TIME.search(rest)) else strange
        unread = self._wording.spelled_out(", ".join(dict.fromkeys(strange)) or self._unread or text)[:80].strip()
        return Describe(
            Previous() if is_follow_up else None,
            place=next(filter(None, found), None),
            time=time,
            unread=unread or None,
        )


def _together(queries: list[Query]) -> Query:
    parts = tuple(
        part for one in queries for part in (one.parts if isinstance(one, Several) and not one.time else (one,))
    )
    return parts[0] if len(parts) == 1 else Several(parts)


def _without_time(text: str) -> tuple[str, str | None]:
    found = re.search(rf"(?:^|,? )(?P<time>{TIME.pattern})(?:,|\b|$)", text)
    return ((text[: found.start()] + text[found.end() :]).strip(), found["time"]) if found else (text, None)


def _words(text: str) -> list[str]:
    """Brackets and dashes are commas, and a hyphen is a space."""
    words = [word if word.strip() not in ";:()\u2013\u2014-" else "," for word in TOKEN.findall(text)]
    kept = [word for word, after in zip(words, [*words[1:], ","]) if word != "," or after not in ",."]
    return kept[kept[:1] == [","] :]


@lru_cache(4)
def _known_words(nouns: tuple[str, ...]) -> frozenset[str]:
    phrases = [form for noun in (*nouns, *ROOM_WORDS) for form in (noun, plural(noun))]
    return frozenset({word for phrase in phrases for word in phrase.split()} | GRAMMAR.words | NUMBERS.keys())
