#!/usr/bin/env python3
"""Put each episode's direction and target into a sentence that a person wrote.

  adapt.py SENTENCES.jsonl BRIEFS > intents.jsonl

BRIEFS comes from `wilco-train episodes --briefs`. Only sentences that name one direction, as a clock position or a
compass point, and one building are used, in turn. The rest of each sentence stays as it was typed.
"""

import json
import re
import sys
from itertools import cycle
from pathlib import Path

POINTS = ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"]
HOURS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
CLOCK = re.compile(rf"\b(?:1[0-2]|[1-9]|{HOURS})(?=\W*o\W*clock)", re.I)
COMPASS = re.compile(r"\b(?:(?:north|south)[ -]?(?:east|west)|north|south|east|west)\b", re.I)
OTHER_WAY = re.compile(r"\b(?:left|right|back\w*|behind|around|degrees?)\b", re.I)
ADJECTIVE = r"(?!(?:a|an|the|is|of|to|at) )[\w-]+,? "
BUILDING = re.compile(rf"\b(a|an|the) (?:{ADJECTIVE}){{0,4}}(?:building|house|warehouse)\b", re.I)


def is_adaptable(text: str) -> bool:
    ways = len(CLOCK.findall(text)) + len(COMPASS.findall(text))
    return ways == 1 and len(BUILDING.findall(text)) == 1 and not OTHER_WAY.search(text)


def adapted(text: str, brief: dict) -> str:
    hour = (round(brief["bearing_deg"] / 30) - 1) % 12 + 1
    point = POINTS[round((brief["heading_deg"] + brief["bearing_deg"]) / 45) % len(POINTS)]
    text = COMPASS.sub(point, CLOCK.sub(str(hour), text))
    return BUILDING.sub(lambda match: f"{match[1]} {brief['target']}", text)


def main(sentences: Path, briefs: Path) -> None:
    texts = [json.loads(line)["text"] for line in sentences.read_text("utf-8-sig").splitlines() if line.strip()]
    usable = list(filter(is_adaptable, texts))
    print(f"{len(usable)} of {len(texts)} sentences can be adapted", file=sys.stderr)
    for text, path in zip(cycle(usable), sorted(briefs.glob("*.json"))):
        print(json.dumps({"text": adapted(text, json.loads(path.read_text()))}))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
