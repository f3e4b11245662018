"""Timing a job beside its peers, in one run."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SECONDS_A_SIDE = 0.7
N_FACTORS = 12


@dataclass
class Job:
    """fewfit's way to do something, the peers' ways, and the speed-up wanted over the fastest of them.

    `answer` turns what a call returned into numbers, outside the timing. `tolerance` is how far the peers' may lie
    from fewfit's, relative to their spread, or None where the peer does a different job.
    """

    name: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    target: float = 1.0
    answer: Callable[[Any], Any] = np.asarray
    tolerance: float | None = 1e-6


def factor_data(n, d, n_targets=1, dtype=np.float64, order="C"):
    """Offset data with a dozen factors of falling strength under white noise."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(n, N_FACTORS)) * np.geomspace(3, 0.5, N_FACTORS)
    X = factors @ rng.normal(size=(N_FACTORS, d))
    X += rng.normal(10, 0.5, size=(n, d))
    Y = factors @ rng.normal(size=(N_FACTORS, n_targets)) + rng.normal(size=(n, n_targets))
    return np.asarray(X, dtype, order=order), Y[:, 0] if n_targets == 1 else Y


def best_time(call):
    """The quickest of as many calls as fit in the time allowed (two at least, unless one is slow), and a result."""
    time.sleep(0.15)  # for the previous side's BLAS threads to stop spinning
    times = []
    while sum(times) < SECONDS_A_SIDE or (len(times) < 2 and sum(times) < 4 * SECONDS_A_SIDE):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def print_heading():
    print("| job | fewfit, ms | fastest peer | its ms | speed-up | wanted | answers differ by |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: |", flush=True)


def run(job):
    """Time a job, print its row, and return whether it was as fast as wanted. Raises if the answers disagree."""
    our_time, result = best_time(job.ours)
    timed = {name: best_time(call) for name, call in job.peers.items()}
    fastest = min(timed, key=lambda name: timed[name][0])
    difference = "n/a"
    if job.tolerance is not None:
        ours = np.ravel(job.answer(result))
        worst = max(np.abs(np.ravel(job.answer(theirs)) - ours).max() for _, theirs in timed.values())
        worst /= np.ptp(ours) or np.abs(ours).max()
        if not worst <= job.tolerance:
            raise AssertionError(f"{job.name}: the answers differ by {worst:.1e}")
        difference = f"{worst:.0e}"
    peer_time = timed[fastest][0]
    speed_up = peer_time / our_time
    wanted = f"{job.target:g}x" + (" MISSED" if speed_up < job.target else "")
    cells = [
        job.name,
        _ms(our_time),
        fastest,
        _ms(peer_time),
        f"{speed_up:.{1 + (speed_up < 1)}f}x",
        wanted,
        difference,
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return speed_up >= job.target


def _ms(seconds):
    return f"{seconds * 1e3:,.{2 if seconds < 1e-3 else 1 if seconds < 0.1 else 0}f}"
