"""Helpers that time competing implementations in turn, so that a busy machine slows them alike."""

import statistics
import time


def seconds(work, clock=time.perf_counter):
    start = clock()
    work()
    return clock() - start


def interleaved(rounds, **rivals):
    """Each rival's figure in every round, after one round to warm up."""
    results = [{name: measure() for name, measure in rivals.items()} for _ in range(rounds + 1)][1:]
    return {name: [result[name] for result in results] for name in rivals}


def ratio(ours, theirs):
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def row(measure, figure, aim=""):
    print(f"{measure:<62}{figure:>14}  {aim}", flush=True)
