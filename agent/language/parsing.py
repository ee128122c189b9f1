"""A top-down chart parser for a context-free grammar whose rules are written beside what they build.

A pattern has words, `(this|that)`, `[optional]`, `(repeated)*`, and symbols: `<things>` hands its value to the rule's
function as `things`, and `<other=things>` as `other`. A comma is passed over wherever a pattern doesn't ask for one.
Of the readings of one span the first rule's wins, and a function refuses a reading by raising QueryError. A rule may
not start with its own symbol.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, TypeVar

from .records import QueryError

Build = TypeVar("Build", bound=Callable[..., Any])
# Takes the words, a start and the context. It gives each end, its value, and whether those words were recognised.
Terminal = Callable[[Sequence[str], int, Any], Iterable[tuple[int, Any, bool]]]
# The values of a pattern's symbols, for each position at which it may end.
Matches = dict[int, dict[str, Any]]


@dataclass(frozen=True)
class Node:
    kind: str
    """One of "words", "symbol", "sequence", "choice" and "repeat"."""
    parts: tuple["Node", ...] = ()
    words: frozenset[str] = frozenset()
    name: str = ""
    symbol: str = ""


class Grammar:
    def __init__(self) -> None:
        self.words = set[str]()
        """Every word that a pattern names."""
        self.rules = defaultdict[str, list[tuple[Node, Callable[..., Any], bool]]](list)
        self.terminals: dict[str, Terminal] = {}

    def rule(self, symbol: str, *patterns: str) -> Callable[[Build], Build]:
        """A function with a parameter called `context` is given the parse's."""

        def add(build: Build) -> Build:
            wants_context = "context" in signature(build).parameters
            self.rules[symbol] += [(self._compiled(pattern), build, wants_context) for pattern in patterns]
            return build

        return add

    def table(self, symbol: str, values: Mapping[str, Any]) -> None:
        """Patterns that each stand for one value."""
        for pattern, value in values.items():
            self.rule(symbol, pattern)(lambda value=value: value)

    def terminal(self, symbol: str) -> Callable[[Terminal], Terminal]:
        return lambda read: self.terminals.setdefault(symbol, read)

    def _compiled(self, pattern: str) -> Node:
        tokens = re.findall(r"<[\w=]+>|[()\[\]|*]|[^\s()\[\]|*<]+", pattern)[::-1]
        node = self._choice(tokens)
        assert not tokens, pattern
        return node

    def _choice(self, tokens: list[str]) -> Node:
        choices = [self._sequence(tokens)]
        while tokens and tokens[-1] == "|":
            tokens.pop()
            choices.append(self._sequence(tokens))
        if all(one.kind == "words" for one in choices):
            return Node("words", words=frozenset().union(*(one.words for one in choices)))
        return choices[0] if len(choices) == 1 else Node("choice", tuple(choices))

    def _sequence(self, tokens: list[str]) -> Node:
        parts: list[Node] = []
        while tokens and tokens[-1] not in ("|", ")", "]"):
            token = tokens.pop()
            if token in ("(", "["):
                inner = self._choice(tokens)
                parts.append(inner if tokens.pop() == ")" else Node("choice", (inner, Node("sequence"))))
            elif token == "*":
                parts[-1] = Node("repeat", (parts[-1],))
            elif token.startswith("<"):
                name, _, symbol = token[1:-1].partition("=")
                parts.append(Node("symbol", name=name, symbol=symbol or name))
            else:
                self.words.add(token)
                parts.append(Node("words", words=frozenset([token])))
        return parts[0] if len(parts) == 1 else Node("sequence", tuple(parts))


class Parse:
    """The chart of one list of words."""

    def __init__(self, grammar: Grammar, words: Sequence[str], context: Any) -> None:
        self.furthest = 0
        """The end of the last words that any rule recognised."""
        self._grammar, self._words, self._context = grammar, words, context
        self._chart: dict[tuple[str, int], dict[int, Any]] = {}

    def whole(self, symbol: str) -> Any:
        """The value of all the words as this symbol, or None."""
        return self._spans(symbol, 0).get(len(self._words))

    def _spans(self, symbol: str, start: int) -> dict[int, Any]:
        """The shortest first, so that a phrase attaches to the nearest thing before it."""
        if (symbol, start) not in self._chart:
            found: dict[int, Any] = {}
            for end, value in self._readings(symbol, start, found):
                found.setdefault(end, value)
            self._chart[symbol, start] = dict(sorted(found.items(), key=lambda item: item[0]))
        return self._chart[symbol, start]

    def _readings(self, symbol: str, start: int, taken: dict[int, Any]) -> Iterator[tuple[int, Any]]:
        if terminal := self._grammar.terminals.get(symbol):
            for end, value, is_recognised in terminal(self._words, start, self._context):
                self.furthest = max(self.furthest, end * is_recognised)
                yield end, value
            return
        for pattern, build, wants_context in self._grammar.rules[symbol]:
            for end, values in self._match(pattern, start).items():
                if end not in taken:
                    try:
                        yield end, build(**values, **{"context": self._context} if wants_context else {})
                    except QueryError:
                        continue

    def _match(self, node: Node, start: int) -> Matches:
        words = self._words
        if node.kind in ("words", "symbol"):
            start += start < len(words) and words[start] == "," and "," not in node.words
            if start >= len(words):
                return {}
            if node.kind == "symbol":
                return {end: {node.name: value} for end, value in self._spans(node.symbol, start).items()}
            if words[start] not in node.words:
                return {}
            self.furthest = max(self.furthest, start + 1)
            return {start + 1: {}}
        found: Matches = {}
        if node.kind == "choice":
            for part in node.parts:
                for end, values in self._match(part, start).items():
                    found.setdefault(end, values)
            return found
        reached: Matches = {start: {}}
        if node.kind == "sequence":
            for part in node.parts:
                if not (reached := self._after(reached, part)):
                    break
            return reached
        while reached := {end: values for end, values in reached.items() if end not in found}:
            found |= reached
            reached = self._after(reached, node.parts[0])
        return found

    def _after(self, reached: Matches, node: Node) -> Matches:
        found: Matches = {}
        for start, before in reached.items():
            for end, values in self._match(node, start).items():
                found.setdefault(end, before | values if values else before)
        return found
