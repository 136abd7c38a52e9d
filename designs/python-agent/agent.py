"""Corrects one word. It reads a call as JSON on standard input, and prints its reply as JSON."""

import difflib
import json
import sys

WORDS = """accept across address affect already although answer because believe business calendar
character circle column definite effect eight enough except foreign forty friend height island
knife knowledge length library light neighbour night people phone physics piece quiet quite
receive rhythm science separate sugar though thought through tomorrow truly until weight weird
whole write wrong young""".split()


def edits(a, b):
    """The fewest insertions, deletions and substitutions that turn a into b."""
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        diagonal, row[0] = row[0], i
        for j, y in enumerate(b, 1):
            diagonal, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, diagonal + (x != y))
    return row[-1]


DISTANCES = {
    "edits": edits,
    "similarity": lambda a, b: -difflib.SequenceMatcher(None, a, b).ratio(),
}

call = json.load(sys.stdin)
config, typed = call["config"], call["example"]["input"]
options = [word for word in WORDS if config["first_letter"] == "free" or word[0] == typed[0]]
best = min(options or WORDS, key=lambda word: DISTANCES[config["method"]](typed, word))
print(json.dumps({"output": best}))
