"""Fits an orderings or a pairs file with a Python peer.

Usage: python3 python_peers.py choix|arena_rank FILE
Prints the fit's seconds, then id,utility for each config. Exits 3 if the peer is not installed.
"""

import csv
import importlib.util
import math
import sys
import time


def with_choix(path):
    import choix

    with open(path, newline="", encoding="utf-8") as lines:
        header, *rows = csv.reader(lines)
    if "winner" in header:
        rows = [[a, b] if winner == a else [b, a] for a, b, winner in rows]
    names = sorted({name for row in rows for name in row})
    index = {name: number for number, name in enumerate(names)}
    data = [tuple(index[name] for name in row) for row in rows]
    solve = choix.ilsr_pairwise if "winner" in header else choix.ilsr_rankings
    started = time.perf_counter()
    utility = solve(len(names), data)
    return time.perf_counter() - started, dict(zip(names, utility))


def with_arena_rank(path):
    import pandas
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    frame = pandas.read_csv(path)
    frame["winner"] = (frame["winner"] == frame["model_a"]).map({True: "model_a", False: "model_b"})
    started = time.perf_counter()
    dataset = PairDataset.from_pandas(frame)
    fitted = BradleyTerry(n_competitors=len(dataset.competitors)).compute_ratings_and_cis(dataset)
    utility = [float(rating) * math.log(10) / 400 for rating in fitted["ratings"]]  # From the Elo scale.
    return time.perf_counter() - started, dict(zip(fitted["competitors"], utility))


peer, file = sys.argv[1:]
if importlib.util.find_spec(peer) is None:
    sys.exit(3)
seconds, utilities = {"choix": with_choix, "arena_rank": with_arena_rank}[peer](file)
mean = sum(utilities.values()) / len(utilities)
print(seconds)
for config, value in utilities.items():
    print(f"{config},{value - mean}")
