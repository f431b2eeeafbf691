#!/usr/bin/env python3
"""Times every command and method, small and large. The large inputs are synthetic."""

import multiprocessing
import tempfile
from pathlib import Path

from runner import ROOT, XP, Cost, find_muct, run, run_cold

SPEC, BEST = ROOT / "scripts/bench.toml", ROOT / "experiments/best.toml"
SIZES = {"500 images": "000-049", "1,380 images": "000-049,200-249,400-425,600-611"}
CHARTS = {
    "line": 'x = "divisions"\nseries = "method"',
    "bar": 'x = "divisions"\nseries = "method"',
    "heatmap": 'x = "divisions"\ny = "method"',
    **{kind: 'panels = "divisions"\nseries = "method"' for kind in ("cmc", "roc", "det", "scores")},
}


def show(work: str, cost: Cost) -> None:
    print(f"{work:58} {cost.seconds:7.2f} s {cost.megabytes:6.0f} MB", flush=True)


def write(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def commands(folder: Path, size: str, subjects: str) -> None:
    base = f'[base]\nsubjects = "{subjects}"\nimages = 10\n'
    one, out = write(folder / "one.toml", base), ["--out", str(folder)]
    for method in ("face", "ffo1", "ffo2", "concat", "dca", "score"):
        show(f"{size}: one run, {method}", run_cold("run", one, "--set", f"method={method}"))
    for settings in (
        "cca.ridge=1",
        "projection=lda",
        "extractor=lbp method=concat pca.components=none metric=chi-square",
    ):
        show(
            f"{size}: one run, {settings.split()[-1]}", run_cold("run", one, *(f"--set={s}" for s in settings.split()))
        )
    show(f"{size}: inspect", run_cold("inspect", one))
    for what in ("crops", "features", "fused"):
        show(f"{size}: export {what}", run_cold("export", one, what))
    show(f"{size}: identify", run(XP, "identify", one, find_muct() / "jpg/i000ra-fn.jpg"))
    for settings in ("folds=5", "method=score score.rule=logistic", "templates=mean", "degrade.mask=0.47"):
        show(f"{size}: one run, {settings}", run_cold("run", one, *(f"--set={s}" for s in settings.split())))
    best, saved, photo = [str(BEST), f"--set=subjects={subjects}"], folder / "saved", find_muct() / "jpg/i000ra-fn.jpg"
    show(f"{size}: best.toml", run_cold("run", *best))
    show(f"{size}: fit best.toml", run(XP, "fit", *best, "-o", saved, "--force"))
    show(f"{size}: identify with it", run(XP, "identify", saved, photo))
    show(f"{size}: enrol in it", run(XP, "enrol", saved, "someone", photo))

    sweep = base + 'divisions = { from = 7, to = 12 }\nmethod = ["face", "periocular", "ffo2"]\n'
    run(XP, "run", write(folder / "charts.toml", sweep), *out)
    for kind, axes in CHARTS.items():
        spec = write(folder / "charts.toml", f'{sweep}[[chart]]\nname = "chart"\nkind = "{kind}"\n{axes}\n')
        show(f"{size}: report, {kind}", run(XP, "report", spec, *out))


def write_embeddings(folder: Path) -> None:
    import numpy as np

    random = np.random.default_rng(0)
    for view in ("face", "periocular"):
        people = np.repeat(random.normal(size=(5000, 512)), 10, axis=0)
        np.save(folder / f"{view}.npy", (people + 2.5 * random.normal(size=people.shape)).astype(np.float32))
    write(folder / "labels.csv", "subject,synthetic_data\n" + "".join(f"{row // 10},yes\n" for row in range(50_000)))


def scale(folder: Path) -> None:
    show("xp reproduce", run_cold("reproduce"))
    show("the study", run_cold("run", ROOT / "experiments/study.toml"))
    for subjects in (132, 1320, 10_000):
        cost = run_cold("run", BEST, "--set=dataset=synthetic", f"--set=subjects={subjects}")
        show(f"best.toml on {10 * subjects:,} synthetic images", cost)
    show("52 runs on 5,000 synthetic images", run_cold("run", SPEC, "--set=dataset=synthetic", "--set=subjects=500"))
    for runs in (1040, 10_400):
        sweep = [str(SPEC), "--set=split=random", f"--set=seed={{from=1,to={runs // 52}}}", f"--out={folder}/{runs}"]
        show(f"{runs:,} runs on 500 images", run(XP, "run", *sweep))
        show(f"{runs:,} runs: report", run(XP, "report", *sweep))
    # In a process of its own, since a child's peak memory starts at its parent's.
    with multiprocessing.Pool(1) as pool:
        pool.apply(write_embeddings, [folder])
    spec = '[base]\ndataset = "labels.csv"\nface.features = "face.npy"\nperiocular.features = "periocular.npy"\n'
    show("FFO2 on 50,000 synthetic embeddings of 512", run_cold("run", write(folder / "embeddings.toml", spec)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for size, subjects in SIZES.items():
            commands(Path(folder), size, subjects)
        scale(Path(folder))


if __name__ == "__main__":
    main()
