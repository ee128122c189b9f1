"""Conditions that are negated, or joined by "and" and "or"."""

from ..selections import (
    AllOf,
    AnyOf,
    Condition,
    Not,
)  # fmt: skip
from .words import BE, DO, SEE, SITS, THAT, WE, rule


def _joined(symbol: str, one: str) -> None:
    """Negation, and conditions one after another."""
    lead = f"[{THAT}] ({BE}|has been|have been|got|has|have|{SITS}|[{DO}] {WE} ({SEE}|left|put|keep)|there)*"

    @rule(f"{one}_clause", f"{lead} <one={one}>")
    def _plain(one: Condition) -> Condition:
        return one

    @rule(f"{one}_clause", f"{lead} [{DO}] not ({BE}|{SITS}|been)* <one={one}>")
    def _negated(one: Condition) -> Condition:
        return Not(one)

    @rule(symbol, f"<first={one}_clause>", f"<first={one}_clause> [and|but] <rest={symbol}>")
    def _all(first: Condition, rest: Condition | None = None) -> Condition:
        return first if rest is None else AllOf((first, *(rest.conditions if isinstance(rest, AllOf) else (rest,))))

    @rule(symbol, f"[either] <first={one}_clause> or <rest={symbol}>")
    def _any(first: Condition, rest: Condition) -> Condition:
        if isinstance(first, Not) and not isinstance(rest, Not):
            # "Not red or blue" is neither.
            return Not(AnyOf((first.condition, rest)))
        return AnyOf((first, *(rest.conditions if isinstance(rest, AnyOf) else (rest,))))

    @rule(symbol, f"[{THAT}] [{BE}] neither <first={one}> nor <second={one}>")
    def _neither(first: Condition, second: Condition) -> Condition:
        return Not(AnyOf((first, second)))


_joined("conditions", "condition")
_joined("place_conditions", "place_condition")
