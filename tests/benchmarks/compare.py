"""Runs the built benchmarks and their peers, and prints one Markdown table. Called by run.sh."""

import importlib.util
import json
import math
import os
import re
import subprocess
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

REPETITIONS = 3
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def our_cases(program, prefix):
    """The least wall-clock seconds and the peak megabytes of each case, run in a process of its own."""
    listing = [program, f"--benchmark_filter=^{prefix}", "--benchmark_list_tests"]
    cases = {}
    for case in subprocess.run(listing, check=True, stdout=subprocess.PIPE, text=True).stdout.split():
        name = re.sub(r"/(real_time|process_time|iterations:\d+|min_time:[\d.]+)", "", case)
        command = [program, f"--benchmark_filter=^{case}$", "--benchmark_format=json",
                   "--benchmark_min_time=0.02", f"--benchmark_repetitions={REPETITIONS}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        runs = json.loads(output)["benchmarks"] if status == 0 else [{"error_message": "it failed"}]
        if "error_message" in runs[0]:
            sys.exit(f"{name}: {runs[0]['error_message']}")
        seconds = min(run["real_time"] * SECONDS[run["time_unit"]]
                      for run in runs if run["run_type"] == "iteration")
        cases[name] = seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return cases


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
    row("Case", "Native", "Portable", "Peak memory", "Peer", "Peer's time", "Peer/native", "Peer/portable")
    row("-" * 48, *["-" * 13 + ":"] * 7)
    for module in modules:
        native = our_cases(f"{native_folder}/benchmark_{module}", prefix)
        portable = our_cases(f"{portable_folder}/benchmark_{module}", prefix)
        # A child's peak memory counts its parent's, so the peers stay out of this process.
        with ProcessPoolExecutor(1) as pool:
            peers = pool.submit(peer_times, module, native).result()
        for name, (own, megabytes) in native.items():
            ours = (own, portable[name][0])
            beside = [""] * 4
            if name in peers:
                seconds, peer = peers[name]
                beside = [peer, duration(seconds), *(f"{seconds / time:.1f}" for time in ours)]
            row(name, *map(duration, ours), f"{megabytes:.0f} MB", *beside)


if __name__ == "__main__":
    main(*sys.argv[1:])
