#!/usr/bin/env python3
"""Prints random pairs of ORL faces in LFW's format, in folds that share no subject."""

import itertools
import random

SUBJECTS, IMAGES, FOLDS, PAIRS_OF_EACH_KIND = 40, 10, 5, 150


def main() -> None:
    draw, images = random.Random(0), range(1, IMAGES + 1)
    print(FOLDS, PAIRS_OF_EACH_KIND, sep="\t")
    for fold in range(FOLDS):
        subjects = [f"s{subject + 1}" for subject in range(fold, SUBJECTS, FOLDS)]
        matched = [(name, i, j) for name in subjects for i, j in itertools.combinations(images, 2)]
        others = [(a, i, b, j) for a, b in itertools.combinations(subjects, 2) for i in images for j in images]
        for pair in [*draw.sample(matched, PAIRS_OF_EACH_KIND), *draw.sample(others, PAIRS_OF_EACH_KIND)]:
            print(*pair, sep="\t")


if __name__ == "__main__":
    main()
