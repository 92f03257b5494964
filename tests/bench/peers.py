"""The jobs of the benchmark, as a Python user would do them: text in, result out.

usage: peers.py JOB ARGUMENT...

Prints the result, if it is a chain, and then "# seconds N".  The clock leaves out Python's start
and the imports.
"""

import os
import sys
import time
from collections.abc import Callable

import numpy as np
import polars as pl
from deeptime.markov.msm import MarkovStateModel
from hmmlearn.hmm import GaussianHMM
from minisom import MiniSom
from numpy.typing import NDArray
from sklearn.cluster import KMeans

Matrix = NDArray[np.float64]


class Recording:
    """One sequence, with each column as z-scores."""

    def __init__(self, path: str) -> None:
        table = pl.read_csv(path, separator=" ", has_header=False, infer_schema_length=10_000)
        values = table.cast(pl.Float64).to_numpy()
        self.mean, self.deviation = values.mean(axis=0), values.std(axis=0)
        self.rows: Matrix = (values - self.mean) / self.deviation

    def print_chain(self, centres: Matrix, transitions: Matrix) -> None:
        np.savetxt(sys.stdout, centres * self.deviation + self.mean, "%.10g", header="S")
        np.savetxt(sys.stdout, transitions, "%.10g", header="A")


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def kmeans(path: str, states: str) -> float:
    """One start of k-means, then the transitions between its labels."""

    def work() -> None:
        data, n = Recording(path), int(states)
        fit = KMeans(n, n_init=1, random_state=0).fit(data.rows)
        moves = np.bincount(fit.labels_[:-1] * n + fit.labels_[1:], minlength=n * n).reshape(n, n)
        data.print_chain(fit.cluster_centers_, moves / moves.sum(axis=1, keepdims=True).clip(1))

    return timed(work)


def hmm(path: str, states: str) -> float:
    """Baum-Welch, with hmmlearn's faster implementation."""

    def work() -> None:
        data = Recording(path)
        fit = GaussianHMM(int(states), n_iter=100, random_state=0, implementation="scaling")
        fit.fit(data.rows)
        data.print_chain(fit.means_, fit.transmat_)

    return timed(work)


def decode(path: str, states: str) -> float:
    """The Viterbi path.  The model is fitted off the clock."""
    start = time.perf_counter()
    rows = Recording(path).rows
    reading = time.perf_counter() - start
    fit = GaussianHMM(int(states), n_iter=1, random_state=0).fit(rows[:20_000])
    return reading + timed(lambda: pl.DataFrame(fit.predict(rows)).write_csv(os.devnull))


def generate(rows: str, *paths: str) -> float:
    """A walk by deeptime and noise by numpy, from files of S, A and noise."""

    def work() -> None:
        vectors, transitions, noise = (np.loadtxt(path, ndmin=2) for path in paths)
        chain = MarkovStateModel(transitions / transitions.sum(axis=1, keepdims=True))
        walk = chain.simulate(int(rows), start=0, seed=1)
        draws = np.random.default_rng(1).standard_normal((len(walk), vectors.shape[1]))
        table = pl.DataFrame(vectors[walk] + noise[walk] * draws)
        table.write_csv(os.devnull, separator=" ", include_header=False, float_precision=6)

    return timed(work)


def minisom(path: str) -> float:
    """An 8x8 map: the time of 20,000 steps, scaled to one step for each row."""
    rows, steps = Recording(path).rows, 20_000
    som = MiniSom(8, 8, rows.shape[1], random_seed=0)
    return timed(lambda: som.train(rows[:steps], steps)) * len(rows) / steps


def eigvals(path: str) -> float:
    """The implied timescales of a transition matrix."""

    def work() -> None:
        moduli = np.sort(np.abs(np.linalg.eigvals(np.loadtxt(path))))
        np.savetxt(os.devnull, -1 / np.log(moduli[-2::-1]))

    return timed(work)


JOBS: dict[str, Callable[..., float]] = {
    job.__name__: job for job in (kmeans, hmm, decode, generate, minisom, eigvals)
}

if __name__ == "__main__":
    print(f"# seconds {JOBS[sys.argv[1]](*sys.argv[2:]):.4f}")
