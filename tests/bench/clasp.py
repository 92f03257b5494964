"""Cuts recordings into regimes with aeon's ClaSP, the first stage of CLaP.

usage: clasp.py CUTS FILE...

Prints "# seconds N" for all the files.  The clock leaves out the imports and the compilation.
"""

import sys
import time

import numpy as np
from aeon.segmentation import ClaSPSegmenter, find_dominant_window_sizes
from numpy.typing import NDArray


def segment(values: NDArray[np.float64], cuts: int) -> None:
    window = find_dominant_window_sizes(values) or 10
    ClaSPSegmenter(period_length=int(window), n_cps=cuts).fit_predict(values)


def main(cuts: str, *paths: str) -> None:
    segment(np.loadtxt(paths[0])[:1000].copy(), 1)
    start = time.perf_counter()
    for path in paths:
        segment(np.loadtxt(path), int(cuts))
    print(f"# seconds {time.perf_counter() - start:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
