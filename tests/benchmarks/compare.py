"""Runs the built benchmarks and their peers, and prints one Markdown table. Called by run.sh."""

import importlib.util
import json
import math
import re
import subprocess
import sys
import timeit
from pathlib import Path

REPETITIONS = 3
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def our_times(program, prefix):
    """The least wall-clock seconds of each case."""
    command = [program, f"--benchmark_filter=^{prefix}", "--benchmark_format=json",
               "--benchmark_min_time=0.02", f"--benchmark_repetitions={REPETITIONS}"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    times = {}
    for run in json.loads(output)["benchmarks"] if output.strip() else []:
        name = re.sub(r"/(real_time|process_time|iterations:\d+|min_time:[\d.]+)", "", run["run_name"])
        if run.get("error_occurred"):
            print(f"{name}: {run['error_message']}", file=sys.stderr)
        elif run["run_type"] == "iteration":
            seconds = run["real_time"] * SECONDS[run["time_unit"]]
            times[name] = min(seconds, times.get(name, math.inf))
    return times


def peer_time(function):
    """The least seconds of a call. The first may load code, so even a slow peer is called twice."""
    first = timeit.timeit(function, number=1)
    calls = math.ceil(0.02 / first)
    repeats = timeit.repeat(function, number=calls, repeat=REPETITIONS if first < 0.5 else 1)
    return min(first, min(repeats) / calls)


def peer_times(module, names):
    """The seconds and the name of the fastest peer of each case."""
    file = Path(__file__).parent / "peers" / f"{module}.py"
    times = {}
    if not file.exists():
        return times
    try:
        spec = importlib.util.spec_from_file_location(f"peers_{module}", file)
        peers = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(peers)
        for name, peer, function in peers.cases():
            if name in names:
                seconds = peer_time(function)
                times[name] = min((seconds, peer), times.get(name, (math.inf, "")))
    except ImportError as error:
        print(f"{module}: peers left out: {error}", file=sys.stderr)
    return times


def duration(seconds):
    unit = next((unit for unit, size in SECONDS.items() if seconds < 999.5 * size), "s")
    return f"{seconds / SECONDS[unit]:.3g} {unit}"


def row(name, *cells):
    print(f"| {name:<48} | " + " | ".join(f"{cell:>14}" for cell in cells) + " |", flush=True)


def main(native_folder, portable_folder, prefix, *modules):
    row("Case", "Native", "Portable", "Peer", "Peer's time", "Peer/native", "Peer/portable")
    row("-" * 48, *["-" * 13 + ":"] * 6)
    for module in modules:
        native = our_times(f"{native_folder}/benchmark_{module}", prefix)
        portable = our_times(f"{portable_folder}/benchmark_{module}", prefix)
        peers = peer_times(module, native)
        for name in native:
            ours = (native[name], portable[name])
            beside = [""] * 4
            if name in peers:
                seconds, peer = peers[name]
                beside = [peer, duration(seconds), *(f"{seconds / time:.1f}" for time in ours)]
            row(name, *map(duration, ours), *beside)


if __name__ == "__main__":
    main(*sys.argv[1:])
