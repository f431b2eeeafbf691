#!/usr/bin/env python3
"""Times xp and its kernels side by side with the NumPy reference and other peers."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from runner import ROOT, XP, find_muct, median, run, run_cold

# Where these are set, they hold NumPy to an older, slower kernel.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

SPEC = ROOT / "scripts/bench.toml"
ALL_138 = "000-049,200-249,400-425,600-611"


def report(work: str, ours: str, peer: str, ratio: float, target: float) -> None:
    print(
        f"{work:26} {ours:>18}   {peer:42} {ratio:5.1f}x   {target}x {'met' if ratio >= target else 'MISSED'}",
        flush=True,
    )


def sweep(work: str, subjects: str, rounds: int, target: float) -> None:
    """The two take turns, so that both meet the same machine."""
    reference = [sys.executable, str(ROOT / "scripts/reference.py"), "run", str(find_muct()), "--subjects", subjects]
    turns = [(run_cold("run", SPEC, "--set", f"subjects={subjects}"), run(*reference)) for _ in range(rounds)]
    ours, peer = (median(list(costs)) for costs in zip(*turns))
    described = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in (ours, peer)]
    report(work, described[0], f"reference: {described[1]}", peer.seconds / ours.seconds, target)


def splits() -> None:
    random = ["run", str(SPEC), "--set", "split=random"]
    one = median([run_cold(*random) for _ in range(5)])
    many = run_cold(*random, "--set", "seed={from=1,to=100}")
    ours, peer = f"{many.seconds:.1f} s, {many.megabytes:.0f} MB", f"100 x one split: {100 * one.seconds:.1f} s"
    report("52 runs, 100 splits", ours, peer, 100 * one.seconds / many.seconds, 3)


def degradations() -> None:
    recipe = ["run", str(ROOT / "experiments/best.toml"), "--set=subjects=50"]
    masks = [f"{share / 50}" for share in range(1, 31)]
    together = run_cold(*recipe, f"--set=degrade.mask=[{','.join(masks)}]")
    apart = sum(run_cold(*recipe, f"--set=degrade.mask={mask}").seconds for mask in masks)
    ours = f"{together.seconds:.1f} s, {together.megabytes:.0f} MB"
    report("30 degradations", ours, f"30 single runs: {apart:.1f} s", apart / together.seconds, 2)


def kernels() -> None:
    # Only now, since a child's peak memory starts at its parent's.
    import numpy as np

    import peers

    with tempfile.TemporaryDirectory() as folder:
        one_run = ["--set=extractor=lbp", "--set=divisions=9", "--set=method=face"]
        run(XP, "export", SPEC, "crops", "--out", folder, *one_run)
        crops = np.load(Path(folder, "bench/export/crops/face.npy"))
        crops.tofile(raw := Path(folder, "crops.raw"))
        bench = ["cargo", "bench", "--quiet", "--locked", "--workspace", "--bench", "kernels", "--", str(raw)]
        lines = subprocess.run(bench, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    ours = {name: float(microseconds) for name, microseconds in (line.split(",") for line in lines)}
    names = {"lbp": "LBP histograms", "db8": "db8 approximation", "gabor": "Gabor bank", "hog": "HOG", "lpq": "LPQ"}
    for count, (kernel, work) in itertools.product([len(crops), 1], names.items()):
        own, times = ours.pop(f"{kernel} of {count}"), peers.time_all(kernel, crops[:count])
        fastest = min(times, key=lambda name: times[name])
        report(f"{work} of {count}", f"{own:.1f} us", f"{fastest}: {times[fastest]:.1f} us", times[fastest] / own, 2)
        print(" " * 48 + ", ".join(f"{name}: {time:.0f}" for name, time in times.items() if name != fastest))
    print("\nThe library, on one thread, in microseconds an image:")
    print("\n".join(f"  {name:40} {time:8.1f}" for name, time in ours.items()))


def main() -> None:
    print(f"{'work':26} {'ours':>18}   {'peer':42} {'ratio':>6}   target")
    sweep("52 runs, cold", "000-049", 11, 6)
    sweep("52 runs, 138 subjects", ALL_138, 3, 5)
    splits()
    degradations()
    kernels()


if __name__ == "__main__":
    main()
