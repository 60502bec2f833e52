"""Runs the built benchmarks and their peers, and prints one Markdown table. Called by run.sh."""

import importlib.util
import json
import math
import multiprocessing
import os
import re
import subprocess
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

REPETITIONS = 3
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def list_cases(program, prefix):
    """Google Benchmark's full name of each case, by its short name."""
    command = [program, f"--benchmark_filter=^{prefix}", "--benchmark_list_tests"]
    cases = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return {re.sub(r"/(real_time|process_time|iterations:\d+|min_time:[\d.]+)", "", case): case
            for case in cases}


def run_case(program, case):
    """The least wall-clock seconds and the peak megabytes of a case, in a process of its own."""
    command = [program, f"--benchmark_filter=^{case}$", "--benchmark_format=json",
               "--benchmark_min_time=0.02", f"--benchmark_repetitions={REPETITIONS}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    runs = json.loads(output)["benchmarks"] if status == 0 else [{"error_message": "it failed"}]
    if "error_message" in runs[0]:
        sys.exit(f"{case}: {runs[0]['error_message']}")
    seconds = min(run["real_time"] * SECONDS[run["time_unit"]]
                  for run in runs if run["run_type"] == "iteration")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def peer_time(function):
    """The least seconds of a call. The first may load code, so even a slow peer is called twice."""
    first = timeit.timeit(function, number=1)
    calls = math.ceil(0.02 / first)
    repeats = timeit.repeat(function, number=calls, repeat=REPETITIONS if first < 0.5 else 1)
    return min(first, min(repeats) / calls)


def peer_cases(module):
    file = Path(__file__).parent / "peers" / f"{module}.py"
    if not file.exists():
        return
    try:
        spec = importlib.util.spec_from_file_location(f"peers_{module}", file)
        peers = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(peers)
        yield from peers.cases()
    except ImportError as error:
        print(f"{module}: peers left out: {error}", file=sys.stderr)


def duration(seconds):
    unit = next((unit for unit, size in SECONDS.items() if seconds < 999.5 * size), "s")
    return f"{seconds / SECONDS[unit]:.3g} {unit}"


def row(name, *cells):
    print(f"| {name:<48} | " + " | ".join(f"{cell:>14}" for cell in cells) + " |", flush=True)


def compare(module, programs, prefix, runner):
    cases = list_cases(programs[0], prefix)
    ours, fastest = {}, {}

    def run_ours(name):
        if name not in ours:
            ours[name] = [runner.submit(run_case, program, cases[name]).result() for program in programs]

    # A shared machine's speed drifts, so each case is timed straight after its peer.
    for name, peer, function in peer_cases(module):
        if name in cases:
            fastest[name] = min((peer_time(function), peer), fastest.get(name, (math.inf, "")))
            run_ours(name)
    for name in cases:
        run_ours(name)
        (native, megabytes), (portable, _) = ours[name]
        beside = [""] * 4
        if name in fastest:
            seconds, peer = fastest[name]
            beside = [peer, duration(seconds), f"{seconds / native:.1f}", f"{seconds / portable:.1f}"]
        row(name, duration(native), duration(portable), f"{megabytes:.0f} MB", *beside)


def main(native_folder, portable_folder, prefix, *modules):
    row("Case", "Native", "Portable", "Peak memory", "Peer", "Peer's time", "Peer/native", "Peer/portable")
    row("-" * 48, *["-" * 13 + ":"] * 7)
    # A child's peak memory counts its parent's, so ours start from a process that never sees a peer.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as runner:
        runner.submit(int).result()
        for module in modules:
            programs = [f"{folder}/benchmark_{module}" for folder in (native_folder, portable_folder)]
            compare(module, programs, prefix, runner)


if __name__ == "__main__":
    main(*sys.argv[1:])
