"""The kinds of place."""

ROOM_KINDS = [
    "kitchen", "bathroom", "bedroom", "living room", "dining room", "office", "meeting room", "corridor", "garage",
    "classroom", "warehouse", "workshop", "garden", "street",
]  # fmt: skip
ROOM_SYNONYMS = {
    "lounge": "living room", "sitting room": "living room", "study": "office", "conference room": "meeting room",
    "hall": "corridor", "hallway": "corridor", "restroom": "bathroom", "washroom": "bathroom", "yard": "garden",
    "livingroom": "living room", "family room": "living room", "boardroom": "meeting room", "bed room": "bedroom",
    "bath room": "bathroom", "dining area": "dining room", "kitchenette": "kitchen", "home office": "office",
    "conf room": "meeting room",
}  # fmt: skip
# Places that pictures aren't judged to be, though a user may give one such a name.
OTHER_ROOMS = [
    "attic", "basement", "cellar", "balcony", "pantry", "nursery", "den", "lobby", "laundry room", "utility room",
    "guest room", "spare room", "storage room", "porch", "patio", "shed", "gym", "library", "lab", "canteen",
]  # fmt: skip
ROOM_WORDS = {*ROOM_KINDS, *ROOM_SYNONYMS, *OTHER_ROOMS}


def kind_in(name: str) -> str | None:
    """The kind that a name such as "mum's kitchen" says."""
    said = max((one for one in (*ROOM_KINDS, *ROOM_SYNONYMS) if f" {one} " in f" {name} "), key=len, default=None)
    return said and ROOM_SYNONYMS.get(said, said)
