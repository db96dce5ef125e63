"""Timing rivals side by side, and printing each figure beside its target."""

import sys
import time


def best_times(*jobs, rounds=3):
    """Each job's best time in seconds. They take turns, so a busy moment harms all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            began = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - began)
    return best


def report(what, measured, target=""):
    print(f"| {what} | {measured} | {target} |", flush=True)


def run_sections(*sections):
    """Run the functions that the command line names, or all of them."""
    for section in sections:
        if len(sys.argv) == 1 or section.__name__ in sys.argv[1:]:
            section()
