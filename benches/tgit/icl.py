#!/usr/bin/env python3
"""The ICL baseline: the generative peer rewrites each Weak intent, given examples and the first view.

  icl.py PEERS_DIR EXAMPLE_BRIEFS BRIEFS > intents.jsonl

Both folders come from `wilco-train episodes --briefs`. Needs the packages of ../peers/requirements.txt.
"""

import json
import sys
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "peers"))
from run import Generator

EXAMPLES = 6
MOST_TOKENS = 40


def request(brief: dict) -> str:
    return f"Heading: {brief['heading_deg']:.0f}. Request: {brief['weak']}"


def main(peers: Path, examples: Path, briefs: Path) -> None:
    generator = Generator(peers, threads=1)
    shown = [json.loads(path.read_text()) for path in sorted(examples.glob("*.json"))[:EXAMPLES]]
    # As turns of a chat, which it follows far better than a list.
    lesson = "Rewrite each request as a drone command.\n" + "".join(
        f"{request(brief)}<end_of_utterance>\nAssistant: {brief['orig']}<end_of_utterance>\nUser: " for brief in shown
    )
    for path in sorted(briefs.glob("*.json")):
        view, prompt = Image.open(path.with_suffix(".jpg")), lesson + request(json.loads(path.read_text()))
        print(json.dumps({"text": generator.generate(view, prompt, MOST_TOKENS, stop_early=True)}), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
