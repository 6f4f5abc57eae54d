"""Score Wirebrain and its peers on public data, all with default settings, as Markdown tables.

An error is the share of wrong labels, or RMSE over the target's deviation, on a random quarter of
the rows. Exits with 1 if Wirebrain's errors on a suite are over 2% worse than the recorded ones.
"""

import argparse
import importlib.metadata
import json
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from benchmarks.datasets import QUICK, SUITES, TARGET, Dataset, NotInstalledError
from benchmarks.learners import LEARNERS, OURS

RECORD = Path(__file__).with_name("accuracy.json")
PEER_CACHE = user_cache_path("wirebrain-benchmarks")
HELD_OUT_SHARE = 0.25
SMALL_ROWS, SMALL_SPLITS = 3000, 3
ERROR_OFFSET = 0.01  # or one row of an almost solved set would swing the whole ratio
TOLERANCE = 0.02


class Score(NamedTuple):
    error: float
    seconds: float


def split(frame: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to train on, and those held out."""
    # RandomState, unlike Generator, promises the same draws in every version of NumPy.
    shuffled = frame.iloc[np.random.RandomState(seed).permutation(len(frame))]
    held_out = round(len(frame) * HELD_OUT_SHARE)
    return shuffled.iloc[held_out:], shuffled.iloc[:held_out]


def measure(entrant: str, dataset: Dataset, frame: pd.DataFrame, seed: int) -> Score:
    known, held_out = split(frame, seed)
    start = time.perf_counter()
    predict = LEARNERS[entrant].fit(dataset, known.drop(columns=TARGET), known[TARGET], seed)
    seconds = time.perf_counter() - start
    predicted, truth = np.asarray(predict(held_out.drop(columns=TARGET))), held_out[TARGET]
    if dataset.task == "classify":
        return Score(np.mean(predicted.astype(str) != truth.to_numpy()), seconds)
    return Score(np.sqrt(np.mean((predicted - truth.to_numpy()) ** 2)) / truth.std(), seconds)


def measure_once(peer: str, name: str, dataset: Dataset, frame: pd.DataFrame, seed: int) -> Score:
    """As `measure`, but kept on disk until the peer's version or the split's rows change."""
    version = importlib.metadata.version(LEARNERS[peer].package)
    rows = pd.util.hash_pandas_object(split(frame, seed)[0]).to_numpy().sum()
    path = PEER_CACHE / f"{peer}-{version}" / f"{name}-{seed}-{rows:x}.json"
    if not path.exists():
        score = measure(peer, dataset, frame, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(score))
    return Score(*json.loads(path.read_text()))


def mean_score(entrant: str, name: str, dataset: Dataset, frame: pd.DataFrame) -> Score:
    seeds = range(SMALL_SPLITS if len(frame) < SMALL_ROWS else 1)
    if entrant == OURS:
        scores = [measure(entrant, dataset, frame, seed) for seed in seeds]
    else:
        scores = [measure_once(entrant, name, dataset, frame, seed) for seed in seeds]
    return Score(*np.mean(scores, axis=0))


def error_ratio(ours: pd.Series, theirs: pd.Series) -> float:
    """The geometric mean over the sets. It is NaN if any error is."""
    return float(np.exp(np.log((ours + ERROR_OFFSET) / (theirs + ERROR_OFFSET)).mean(skipna=False)))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def run_suite(suite: str, names: Iterable[str], entrants: list[str]) -> pd.DataFrame:
    """Print the errors as they come, then the times. Returns the errors: (sets, entrants)."""
    errors, seconds = pd.DataFrame(columns=entrants, dtype=float), {}
    print_header(suite.capitalize(), "Rows", "Answer", *entrants)
    for name in names:
        dataset = SUITES[suite][name]
        try:
            frame = dataset.load()
        except NotInstalledError as command:
            print(f"Skipped {name}, whose data comes with: {command}", file=sys.stderr)
            continue
        scores = [mean_score(entrant, name, dataset, frame) for entrant in entrants]
        errors.loc[name], seconds[name] = zip(*scores, strict=True)
        answer = f"{frame[TARGET].nunique()} classes" if dataset.task == "classify" else "number"
        print_row(name, f"{len(frame):,}", answer, *(f"{score.error:.3f}" for score in scores))
    if errors.empty:
        return errors
    if OURS in entrants and len(entrants) > 1:
        ratios = [f"**{error_ratio(errors[OURS], errors[peer]):.2f}**" for peer in entrants[1:]]
        print_row("**Our error over theirs**", "", "", "", *ratios)
    print_header("Seconds per fit", *entrants)
    for name, times in seconds.items():
        print_row(name, *(f"{each:.2f}" for each in times))
    return errors


def holds_up(errors: pd.Series, record: dict[str, float]) -> bool:
    """Print how Wirebrain's errors differ from the record, and say if they are within tolerance."""
    recorded = pd.Series({name: record[name] for name in errors.index if name in record})
    if recorded.empty:
        print("\nNone of these sets has a recorded error.")
        return True
    errors = errors[recorded.index]
    if changed := [name for name in errors.index if errors[name] != recorded[name]]:
        print_header("Changed", "Recorded", "Now")
        for name in changed:
            print_row(name, f"{recorded[name]:.4f}", f"{errors[name]:.4f}")
    change = error_ratio(errors, recorded) - 1
    print(f"\nError against the record: {change:+.1%} (at most {TOLERANCE:+.0%}).")
    return change <= TOLERANCE


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"sets, or the suites {', '.join(SUITES)}")
    parser.add_argument("--quick", action="store_true", help="a few small development tables")
    parser.add_argument("--only", nargs="+", choices=LEARNERS, help="the entrants to run")
    parser.add_argument("--record", action="store_true", help=f"save our errors in {RECORD.name}")
    options = parser.parse_args()
    known = [*SUITES, *(name for sets in SUITES.values() for name in sets)]
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f'there is no suite or set "{unknown[0]}". Choose from {", ".join(known)}.')
    if options.record and options.only and OURS not in options.only:
        parser.error(f"--record saves the errors of {OURS}, which --only leaves out.")
    if options.quick:
        options.names += QUICK
    return options


def main() -> int:
    options = parse_options()
    chosen = options.names or SUITES
    record = json.loads(RECORD.read_text())
    passed = True
    for suite, sets in SUITES.items():
        names = [name for name in sets if suite in chosen or name in chosen]
        entrants = [
            entrant
            for entrant, learner in LEARNERS.items()
            if entrant in (options.only or LEARNERS)
            and (learner.takes_pictures or suite != "pictures")
        ]
        if not names or not entrants:
            continue
        errors = run_suite(suite, names, entrants)
        if OURS in entrants and not errors.empty:
            ours = errors[OURS].round(4)
            passed &= holds_up(ours, record)
            if options.record:
                record |= ours.to_dict()
                RECORD.write_text(json.dumps(record, indent=2, sort_keys=True) + "\n")
    return 0 if passed or options.record else 1


if __name__ == "__main__":
    sys.exit(main())
