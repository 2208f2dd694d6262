"""Measures a large CSV file through a real server, and how fast oversized input is refused.

Usage: large_tables.py [--megabytes N]. It needs Linux, and about twice the file in memory.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN, Server  # noqa: E402

MEGABYTE = 1_000_000
MEMORY_CAP = 512 * MEGABYTE
TRAIN = ["--target", "y", "--kind", "cart", "--max-leaves", "16"]


@dataclass
class Cost:
    code: int
    wall_seconds: float
    server_cpu_seconds: float
    client_megabytes: float
    server_megabytes: float
    message: str

    def __str__(self) -> str:
        return (
            f"exit {self.code}, {self.wall_seconds:.2f} s, server CPU "
            f"{self.server_cpu_seconds:.2f} s, memory: command {self.client_megabytes:.0f} MB, "
            f"server {self.server_megabytes:.0f} MB"
        )


def write_table(path: Path, megabytes: float) -> int:
    """Repeats a block of random rows: 12 numbers, a label, a date and a class."""
    random = np.random.default_rng(0)
    numbers = random.normal(1000, 500, (20_000, 12)).round(4)
    block = pd.DataFrame(numbers).add_prefix("x")
    block["region"] = random.choice(["north", "south", "east", "west", ""], len(block))
    block["opened"] = np.datetime64("2020-01-01") + random.integers(0, 1500, len(block))
    block["y"] = np.where(numbers[:, :3].sum(axis=1) > 3000, "yes", "no")
    text = block.to_csv(index=False, header=False)
    repeats = 10 * round(megabytes * MEGABYTE / len(text) / 10 + 0.5)
    with path.open("w") as file:
        file.write(",".join(block.columns) + "\n")
        for _ in range(repeats):
            file.write(text)
    return repeats * len(block)


def copy_lines(source: Path, path: Path, count: int) -> None:
    with path.open("wb") as file:
        subprocess.run(["head", "-n", str(count), source], stdout=file, check=True)


@contextmanager
def fresh_server(folder: Path, cap: int | None = None) -> Iterator[Server]:
    """A new process for each measure, so that its peak memory is that measure's."""
    server = Server(folder, env={"NSNT_TRAINING_NICENESS": 0})
    try:
        if cap is not None:
            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
        yield server.wait_until_serving()
    finally:
        server.close()


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()
    return int(status[0]) * 1024 / MEGABYTE if status else 0


def measure(folder: Path, *arguments: object, cap: int | None = None) -> Cost:
    """Runs the command, with its output in the file `output` of `folder`."""
    output, errors = folder / "output", folder / "errors"
    with fresh_server(folder, cap) as server, output.open("wb") as out, errors.open("wb") as err:
        command = [str(word) for word in (BIN / "nsnt", *arguments, "--server", server.grpc)]
        start, peak = time.monotonic(), 0.0
        client = subprocess.Popen(command, stdout=out, stderr=err)
        while client.poll() is None:
            peak = max(peak, peak_megabytes(client.pid))
            time.sleep(0.01)
        seconds = time.monotonic() - start
        stat = Path(f"/proc/{server.process.pid}/stat").read_text().split()
        cpu = sum(map(int, stat[13:17])) / os.sysconf("SC_CLK_TCK")  # With its ended workers'.
        worker_peak = max(event.get("peak_bytes", 0) for event in server.events()) / MEGABYTE
        server_peak = peak_megabytes(server.process.pid) + worker_peak
    return Cost(client.returncode, seconds, cpu, peak, server_peak, errors.read_text().strip())


def reading(folder: Path, large: Path, tenth: Path) -> None:
    """Reads the tenth ten times around the whole, so that both meet the same noise."""
    # An unknown class is found out just after the table has been read, so this times reading alone.
    costs = [
        measure(folder, "train", "large", path, *TRAIN, "--positive-class", "unknown")
        for path in [tenth] * 5 + [large] + [tenth] * 5
    ]
    assert all('"unknown"' in cost.message for cost in costs), costs
    whole = costs.pop(5)
    small = sum(cost.server_cpu_seconds for cost in costs) / len(costs)
    start = time.process_time()
    pd.read_csv(tenth, float_precision="round_trip", parse_dates=["opened"])
    peer = time.process_time() - start
    print(f"read a tenth: server CPU {small:.2f} s, {small / peer:.2f} of pandas.read_csv's")
    print(f"read all: {whole}; {whole.server_cpu_seconds / small:.1f} times the tenth")


def large_file(folder: Path, megabytes: float) -> None:
    large, tenth = folder / "large.csv", folder / "tenth.csv"
    rows = write_table(large, megabytes)
    copy_lines(large, tenth, rows // 10 + 1)
    print(f"{large.stat().st_size / MEGABYTE:.0f} MB, {rows} rows")

    reading(folder, large, tenth)
    cost = measure(folder, "train", "large", large, *TRAIN, "--format", "json")
    assert cost.code == 0, cost.message
    report = json.loads((folder / "output").read_text())["report"]
    assert report["training_rows"] + report["held_out_rows"] == rows
    print(f"train: {cost}")
    for path, expected in [(tenth, rows // 10), (large, rows)]:
        cost = measure(folder, "predict", "large", path)
        with (folder / "output").open() as output:
            assert sum(1 for _ in output) == expected + 1, cost.message
        print(f"predict {expected} rows: {cost}")


def refusals(folder: Path) -> None:
    path = folder / "bad.csv"
    with (folder / "large.csv").open() as large:
        header = large.readline()
    for name, content in {
        "a 100 MB line": "x" * (100 * MEGABYTE),
        "100,000 columns": ",".join(f"c{index}" for index in range(100_000)) + ",y\n",
        "an unclosed quote in 100 MB": header + '1,"' + "2,3\n" * (25 * MEGABYTE),
    }.items():
        path.write_text(content)
        for command in (["train", "bad", path, *TRAIN], ["predict", "large", path]):
            cost = measure(folder, *command, cap=MEMORY_CAP)
            assert "limit" in cost.message
            print(f"{command[0]}, {name}: {cost}\n  {cost.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000, help="least size of the file")
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        large_file(Path(folder), megabytes)
        refusals(Path(folder))


if __name__ == "__main__":
    main()
