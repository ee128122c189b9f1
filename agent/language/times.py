"""Phrases such as "this morning" and "after 30 s", as tests of a moment."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

UNITS_S = {"s": 1, "m": 60, "h": 3600}
NUMBERS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8,
    "nine": 9, "ten": 10, "eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40,
    "fifty": 50, "sixty": 60}  # fmt: skip
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1, "latest": -1}
ORDINALS |= {"1st": 1, "2nd": 2, "3rd": 3}
UNIT = r"(?:s|secs?|seconds?|mins?|minutes?|h|hours?)"
AMOUNT = rf"(?:\d+(?:\.\d+)? ?|(?:{'|'.join(NUMBERS)}) )"
CLOCK = r"\d{1,2}(?::\d\d)? ?(?:am|pm|o'clock)|noon"
POINT = rf"(?:{CLOCK}|{AMOUNT}{UNIT}|\d+:\d\d(?::\d\d)?)"
# Days from today, and hours of that day.
DAYS = {
    "today": (0, 0, 24), "this morning": (0, 0, 12), "this afternoon": (0, 12, 18), "this evening": (0, 17, 24),
    "tonight": (0, 18, 24), "last night": (-1, 18, 30), "yesterday morning": (-1, 0, 12),
    "yesterday afternoon": (-1, 12, 18), "yesterday evening": (-1, 17, 24), "yesterday": (-1, 0, 24),
}  # fmt: skip
# One of the sources, or one of the visits to a place.
STRETCH = re.compile(rf"(?:in|on|during) (?:the|my|our|your) ({'|'.join(ORDINALS)}) (visit|video|clip|recording)")
ENDS = re.compile(r"(?:at|in|near|towards?) the (start|beginning|end)(?: of the (?:video|clip|recording))?")
HALVES = re.compile(r"(?:in|during) the (first|second|last) half(?: of the (?:video|clip|recording))?")
TIME = re.compile(
    rf"{STRETCH.pattern}|{ENDS.pattern}(?! of)|{HALVES.pattern}|"
    rf"{AMOUNT}{UNIT} (?:ago|in(?=$|,)|into the (?:video|clip|recording))|"
    rf"(?:since )?(?:{'|'.join(DAYS)})|(?:in|during|within|over) the (?:first|last|past) {AMOUNT}?{UNIT}|"
    rf"(?:between|from) (?:{POINT}|\d+) (?:and|to) {POINT}|"
    rf"(?:after|since|before|until|by|at|around)(?: about| around)?(?: the)? {POINT}(?: mark)?"
)
AROUND_S, AROUND_CLOCK_S = 2.0, 900.0
# The start and the end are each this share of what was watched.
END_SHARE = 0.1

# Takes a moment's seconds over all sources, and its wall-clock time if that is known.
Test = Callable[[float, datetime | None], bool]


def read_time(phrase: str, length_s: float, now: datetime) -> tuple[Test, bool]:
    """The test, and whether it needs the wall clock. `length_s` is all that was watched. Raises ValueError."""
    if not TIME.fullmatch(phrase):
        raise ValueError(f"{phrase!r} is not a time")
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if (day := phrase.removeprefix("since ")) in DAYS:
        start, end = (midnight + timedelta(DAYS[day][0], hours=hour) for hour in DAYS[day][1:])
        return lambda _, clock: clock is not None and start <= clock < (end if day == phrase else now), True
    if found := ENDS.fullmatch(phrase) or HALVES.fullmatch(phrase):
        span_s = length_s * (0.5 if found.re is HALVES else END_SHARE)
        phrase = f"in the {'first' if found[1] in ('start', 'beginning', 'first') else 'last'} {span_s:.3f} s"
    if found := re.fullmatch(rf"({AMOUNT}{UNIT}) (ago|in.*)", phrase):
        phrase = f"at {max(length_s - _seconds(found[1]), 0):.3f} s" if found[2] == "ago" else f"at {found[1]}"
    word, _, rest = re.sub(r"(?<=\w) (?:about|around)\b| the(?= \d)| mark$", "", phrase).partition(" ")
    if found := re.fullmatch(r"the (first|last|past) (.+)", rest):
        span_s = _seconds(found[2])
        return lambda time_s, _: time_s <= span_s if found[1] == "first" else time_s >= length_s - span_s, False
    ends = re.split(r" (?:and|to) ", rest.removeprefix("the "))
    if ends[0].isdecimal():
        # "Between 10 and 20 seconds".
        ends[0] += re.sub(r"^[\d.:]+", "", ends[-1])
    is_clock = bool(re.fullmatch(CLOCK, ends[-1]))
    points = [(_clock_s if is_clock else _seconds)(end) for end in ends]
    slack = (AROUND_CLOCK_S if is_clock else AROUND_S) * (word in ("at", "around"))
    low = -1.0 if word in ("before", "until", "by") else points[0] - slack
    high = float("inf") if word in ("after", "since") else points[-1] + slack
    if is_clock:
        return lambda _, clock: clock is not None and low <= (clock - midnight).total_seconds() % 86400 <= high, True
    return lambda time_s, _: low <= time_s <= high, False


def clock_text(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _seconds(text: str) -> float:
    if ":" in text:
        return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))
    found = re.fullmatch(rf"({AMOUNT})?({UNIT})", text)
    if found is None:
        raise ValueError(f"{text!r} is not a length of time")
    amount = (found[1] or "1").strip()
    return (NUMBERS.get(amount) or float(amount)) * UNITS_S[found[2][0]]


def _clock_s(text: str) -> float:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", text.replace("noon", "12"))), 0]
    if text.endswith(("am", "pm")):
        hour = hour % 12 + 12 * text.endswith("pm")
    return 3600.0 * hour + 60 * minute
