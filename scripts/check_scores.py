#!/usr/bin/env python3
"""Checks xp's measures against the real bob.measure and PyEER, from the score files that it writes.

check_scores.py                  on synthetic cases: overlap, ties, perfect separation, open sets and `dev`
check_scores.py RESULT_FOLDER    on what `xp run SPEC --scores bob,pyeer` wrote
"""

import re
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import bob.measure as bob
import numpy as np
from pyeer.cmc_stats import get_cmc_curve, load_scores_from_file
from pyeer.eer_info import get_eer_stats

from runner import XP, Command, read_rows, run

Row = dict[str, str]
# A measure's name, our value and theirs as fractions, and how far apart they may be.
Check = tuple[str, float, float, float]
ROUNDING = 1e-6
RANKS = (1, 5, 10)


def against_bob(scores: Path, ours: Row, predictions: list[Row]) -> Iterator[Check]:
    by_probe: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for row in read_rows(scores / f"{ours['run']}.csv"):
        by_probe[row["probe_key"]][row["probe_subject_id"] == row["bio_ref_subject_id"]].append(float(row["score"]))
    impostor, genuine = (np.concatenate(side) for side in zip(*by_probe.values()))
    yield "EER", float(ours["eer"]) / 100, bob.eer(impostor, genuine), ROUNDING
    for percent in (percent for percent in (1, 0.1) if ours[f"fnmr_{percent}"]):  # empty on too little data
        rejected = bob.farfrr(impostor, genuine, bob.far_threshold(impostor, genuine, percent / 100))[1]
        yield f"FNMR at {percent}%", float(ours[f"fnmr_{percent}"]) / 100, rejected, ROUNDING

    # Bob counts a tie against the probe, where xp gives it to the earlier gallery image.
    mated = [(np.array(others), np.array(own)) for others, own in by_probe.values() if own]
    ranks = np.array([(int(row["rank"]), int(row["ties_won"])) for row in predictions if row["rank"]])
    for rank, rate in enumerate(bob.cmc(mated), 1):
        yield f"rank {rank}", np.mean(ranks.sum(axis=1) <= rank), rate, ROUNDING
    strangers = np.array([max(others) for others, own in by_probe.values() if not own])
    for percent in (percent for percent in (10, 1) if ours[f"dir_{percent}"]):
        found = bob.detection_identification_rate(mated, bob.far_threshold(strangers, genuine, percent / 100))
        yield f"DIR at {percent}%", float(ours[f"dir_{percent}"]) / 100, found, ROUNDING + np.mean(ranks[:, 1] > 0)


def against_pyeer(scores: Path, ours: Row) -> Iterator[Check]:
    files = {part: scores / f"{ours['run']}-{part}.txt" for part in ("genuine", "impostor", "cmc-scores", "cmc-true")}
    genuine, impostor = (
        [float(line.split()[-1]) for line in files[part].read_text().splitlines()] for part in ("genuine", "impostor")
    )
    # PyEER follows FVC2000, which may take the threshold on the other side of the crossing.
    step = sum(np.unique(side, return_counts=True)[1].max() / len(side) for side in (genuine, impostor)) / 2
    yield "EER", float(ours["eer"]) / 100, get_eer_stats(genuine, impostor).eer, ROUNDING + step
    curve = get_cmc_curve(load_scores_from_file(str(files["cmc-scores"]), str(files["cmc-true"])), max(RANKS))
    for rank in RANKS:
        yield f"rank {rank}", float(ours[f"rank{rank}"]) / 100, curve[rank - 1], ROUNDING


def against_bob_bio(scores: Path, ours: Row) -> Iterator[Check]:
    """The command `bob bio metrics`, which sets a threshold on the development scores."""
    rate = ours["threshold"].removeprefix("fmr=")
    criterion = ["-c", "eer"] if rate == "eer" else ["-c", "far", "-f", str(float(rate) / 100)]
    files = [scores / f"{ours['run']}-{side}.csv" for side in ("dev", "eval")]
    command: Command = [Path(sys.executable).with_name("bob"), "bio", "metrics", "-e", "-d", "6", *criterion, *files]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for name, line in (("hter", "Half Total Error"), ("fmr", "False Match"), ("fnmr", "False Non Match")):
        [row] = [row for row in printed.splitlines() if row.startswith(line)]
        yield name.upper(), float(ours[name]) / 100, float(re.findall(r"([\d.]+)%", row)[1]) / 100, ROUNDING


def check(folder: Path) -> bool:
    predictions, agreed = defaultdict(list), True
    for row in read_rows(folder / "predictions.csv"):
        predictions[row["run"]].append(row)
    for ours in read_rows(folder / "runs.csv"):
        scores = folder / "scores"
        tools = {"Bob": against_bob(scores, ours, predictions[ours["run"]]), "PyEER": against_pyeer(scores, ours)}
        if ours.get("threshold_distance"):
            tools = {"Bob": against_bob_bio(scores, ours)}
        for tool, found in tools.items():
            checks = list(found)
            wrong = [
                f"{name}: ours {own:.6f}, theirs {theirs:.6f}"
                for name, own, theirs, room in checks
                if not abs(own - theirs) <= room
            ]
            eers = f"{checks[0][0]} {100 * checks[0][1]:.4f} and {100 * checks[0][2]:.4f}"
            verdict = "; ".join(wrong) or f"{len(checks)} measures agree"
            print(f"{ours['label'] or ours['run']:30} {tool:6} {eers:26} {verdict}")
            agreed &= not wrong
    return agreed


def write_cases(folder: Path) -> Path:
    random = np.random.default_rng(0)
    people = np.repeat(random.normal(size=(60, 6)), 10, axis=0)
    noise = random.normal(size=people.shape)
    cases = {
        "overlap": people + 0.7 * noise,
        "ties": np.rint(people + 0.5 * noise),
        "perfect separation": people + 0.001 * noise,
    }
    rows = (f"{row // 10},{row % 10}.png,yes\n" for row in range(600))  # every subject has the same names
    (folder / "labels.csv").write_text("subject,name,synthetic_data\n" + "".join(rows))
    spec = '[base]\ndataset = "labels.csv"\nmethod = "face"\npca.components = "none"\n'
    for name, values in cases.items():
        np.save(folder / f"{name}.npy", values)
        for kind, strangers in (("closed", 0), ("open", 25)):
            spec += f'[[sweep]]\nlabel = "{name}, {kind}"\nface.features = "{name}.npy"\nstrangers = {strangers}\n'
        for threshold in ("eer", "fmr=1"):
            spec += f'[[sweep]]\nlabel = "{name}, {threshold}"\nface.features = "{name}.npy"\n'
            spec += f'dev = 25\nthreshold = "{threshold}"\n'
    (folder / "cases.toml").write_text(spec)
    run(XP, "run", folder / "cases.toml", "--scores", "bob,pyeer", "--out", folder)
    return folder / "cases"


def main() -> None:
    warnings.simplefilter("ignore")  # PyEER warns of perfect separation
    with tempfile.TemporaryDirectory() as scratch:
        print(f"The scores in {sys.argv[1]}:" if len(sys.argv) > 1 else "Synthetic features:")
        if not check(Path(sys.argv[1]) if len(sys.argv) > 1 else write_cases(Path(scratch))):
            sys.exit("the measures differ")


if __name__ == "__main__":
    main()
