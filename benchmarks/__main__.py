"""Run races and print a Markdown table. Each entrant counts at the better of one core and all."""

import argparse
import importlib
import json
import os
import subprocess
import sys

from benchmarks.chart import draw_leads
from benchmarks.harness import Race, Result

GROUPS = ("training", "gated", "answering", "wiring", "commands", "photographs", "studio")


def all_races() -> dict[str, Race]:
    modules = {group: importlib.import_module(f"benchmarks.{group}") for group in GROUPS}
    return {f"{g}/{name}": race for g, m in modules.items() for name, race in m.RACES.items()}


def enter(race: str, entrant: str, cores: int) -> Result | None:
    command = [sys.executable, "-m", "benchmarks", race, "--enter", entrant, "--cores", str(cores)]
    settings = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    done = subprocess.run(command, capture_output=True, text=True, env=settings)
    if done.returncode:
        print(f"{race}: {entrant} did not run: {done.stderr.splitlines()[-1:]}", file=sys.stderr)
        return None
    return Result(*json.loads(done.stdout.splitlines()[-1]))


def shown(result: Result, check: str) -> str:
    unit, scale = next(
        u for u in (("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)) if result.seconds * u[1] >= 1
    )
    time = f"{result.seconds * scale:.3g} {unit}"
    return time if result.check is None else f"{time} ({check} {result.check:.3g})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"races whose names hold these words, such as {GROUPS}"
    )
    parser.add_argument("--only", nargs="*", help="the entrants to run")
    parser.add_argument("--chart", metavar="FILE.png", help="also draw the leads")
    parser.add_argument("--enter", help=argparse.SUPPRESS)
    parser.add_argument("--cores", type=int, default=0, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    races = all_races()
    if options.enter:
        print(json.dumps(races[options.names[0]].entrants[options.enter]()))
        return

    print("| Work | Wirebrain | Peers | Lead over the fastest |\n|---|---|---|---|")
    leads = {}
    for name, race in races.items():
        if options.names and not any(word in name for word in options.names):
            continue
        results = {}
        core_counts = (1, 0) if race.one_core_too and hasattr(os, "sched_setaffinity") else (0,)
        for entrant in race.entrants:
            if not options.only or entrant in options.only:
                found = [r for cores in core_counts if (r := enter(name, entrant, cores))]
                if found:
                    results[entrant] = min(found)
        ours = results.pop("Wirebrain", None)
        peers = "; ".join(f"{peer} {shown(result, race.check)}" for peer, result in results.items())
        if ours and results:
            fastest = min(results, key=results.get)
            leads[f"{race.title}  ({fastest})"] = ratio = results[fastest].seconds / ours.seconds
        lead = f"{ratio:.2f}x" if ours and results else ""
        print(
            f"| {race.title} | {shown(ours, race.check) if ours else ''} | {peers} | {lead} |",
            flush=True,
        )
    if options.chart:
        draw_leads(leads, options.chart)


if __name__ == "__main__":
    main()
