#!/usr/bin/env python3
"""Time Wilco and its peers back to back on one image and the same cores, and print the ratios.

  benches/compare.py PEERS_DIR IMAGE

Run it with the Python that has benches/peers/requirements.txt, after benches/peers/prepare.py has filled PEERS_DIR
and `wilco models build` has made the bundle.
"""
import json
import os
import subprocess
import sys
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
PAIRS = [
    ("intent_to_command", "generate_ms", "SmolVLM-256M"),
    ("intent_to_command_encoded", "generate_ms", "SmolVLM-256M"),
    ("translator_encoded", "generate_ms", "SmolVLM-256M"),
    ("frame_to_waypoints", "detect_ms", "stock OWL-ViT"),
    ("careful", "detect_ms", "stock OWL-ViT"),
    ("quick", "detect_ms", "stock OWL-ViT"),
    ("flight_frame", "detect_ms", "stock OWL-ViT"),
    ("careful_4k", "detect_4k_ms", "stock OWL-ViT"),
    ("quick_4k", "detect_4k_ms", "stock OWL-ViT"),
]


def answer(*command: object) -> dict:
    run = subprocess.run([str(part) for part in command], stdout=subprocess.PIPE)
    if run.returncode:
        sys.exit(run.returncode)
    return json.loads(run.stdout)


def main(peers_folder: str, image: str) -> None:
    threads = len(os.sched_getaffinity(0))
    manifest = BENCHES.parent / "Cargo.toml"
    wilcod = ["cargo", "run", "--quiet", "--release", "--manifest-path", manifest, "--bin", "wilcod", "--"]
    bench = answer(*wilcod, "bench", "--image", image, "--json")
    stages = bench["stages"] | {"flight_frame": {"p50_ms": bench["flight_frame_ms"]}}
    peers = answer(sys.executable, BENCHES / "peers/run.py", peers_folder, "time", image, threads)
    print(f"Median milliseconds on {threads} threads; a ratio above 1 means that Wilco is faster")
    for stage, key, peer in PAIRS:
        if key not in peers:
            continue
        ours, theirs = stages[stage]["p50_ms"], peers[key]
        print(f"{stage:26} {ours:7.1f}   {peer:14} {theirs:7.1f}   ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
