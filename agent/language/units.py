"""Units of length, area and volume, and lengths as people state them."""

import re

from ...sensors.errors import HippocamError

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "in": 0.0254, "ft": 0.3048, "yd": 0.9144}
SECONDS = {"s": 1, "min": 60, "h": 3600}
NAMES = {
    "m": "m|met(?:re|er)s?", "cm": "cms?|centimet(?:re|er)s?", "mm": "mm|millimet(?:re|er)s?",
    "km": "km|kilomet(?:re|er)s?", "in": "in|inch(?:es)?", "ft": "ft|foot|feet", "yd": "yds?|yards?",
}  # fmt: skip
SIDES = {"high": "height", "tall": "height", "long": "length", "wide": "length"}
STATED = re.compile(rf"(?P<amount>\d+(?:[.,]\d+)?) ?(?P<unit>[a-z]+) (?P<side>{'|'.join(SIDES)})(?:: (?P<name>.+))?")
SHORTEST_M, LONGEST_M = 0.01, 100.0


def unit_of(word: str) -> str | None:
    return next((unit for unit, names in NAMES.items() if re.fullmatch(names, word)), None)


def read_size(words: str) -> tuple[float, str, str | None]:
    """ "75 cm high: desk" as metres, the side ("height" or "length") and the name, if there is one."""
    found = STATED.fullmatch(words.casefold())
    if not (found and (unit := unit_of(found["unit"]))):
        raise HippocamError(f'a size is a number, a unit and a side, such as "75 cm high" or "2 m long", not {words!r}')
    metres = float(found["amount"].replace(",", ".")) * METRES[unit]
    if not SHORTEST_M <= metres <= LONGEST_M:
        raise HippocamError(f"a size must be from 1 cm to {LONGEST_M:.0f} m, not {words!r}")
    return metres, SIDES[found["side"]], found["name"]
