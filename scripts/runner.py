"""Running and timing the built xp, for the other scripts."""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
XP = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/xp"
Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    megabytes: float  # of the largest single process


def run(*command: str | Path) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def run_cold(*arguments: str | Path) -> Cost:
    """Into an empty folder, so nothing is reused."""
    with tempfile.TemporaryDirectory() as out:
        return run(XP, *arguments, "--out", out)


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def find_muct() -> Path:
    """Never downloads: a benchmark should not start with one."""
    cache = Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    )
    muct = Path(os.environ.get("XP_DATA") or cache / "perifuse") / "muct"
    if not (muct / "jpg").is_dir():
        sys.exit(f"MUCT is not in {muct}: run `make reproduce` first, or set XP_DATA")
    return muct
