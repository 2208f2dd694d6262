"""Trains and predicts through the nsnt command, against a real server."""

import contextlib
import ctypes
import io
import json
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .measures import Fit
from .tables import Split, class_names, read_cells

# What each of our methods adds to `nsnt train`.
METHOD_FLAGS = {
    "cart": ["--kind", "cart"],
    "paper": ["--recipe", "paper"],
    "default": [],
    "exact": ["--exact"],
}
MODEL = "benchmark"
START_SECONDS = 60


def method_flags(method: str) -> list[str]:
    """A method is one of METHOD_FLAGS, with a limit on leaves after a hyphen if wanted: exact-8."""
    name, _, leaves = method.partition("-")
    return METHOD_FLAGS[name] + (["--max-leaves", leaves] if leaves else [])


@dataclass(frozen=True)
class Service:
    binaries: Path
    address: str
    process_id: int
    scratch: Path

    def fit(self, method: str, split: Split) -> Fit:
        """Trains on the training and validation parts; the server does its own selection."""
        table, cells = split.table, read_cells(split.table)
        fitted, test = self.scratch / "fitted.csv", self.scratch / "test.csv"
        cells.iloc[split.fitted].to_csv(fitted, index=False)
        # Numbered, since a row with every feature missing could be skipped as a blank line.
        cells.iloc[split.test].drop(columns=table.target).to_csv(test, index_label="test row")
        flags = [f"--target={table.target}", f"--task={table.task}", f"--seed={split.seed}"]
        flags += [f"--categorical={column}" for column in table.categorical]
        flags += ["--holdout=0", "--format=json", *method_flags(method)]

        started = cpu_seconds(self.process_id)
        trained = json.loads(self.run("train", MODEL, str(fitted), *flags))
        seconds = cpu_seconds(self.process_id) - started

        predictions = self._predict(split, test)
        size = {name: float(trained["size"][name]) for name in ("leaves", "parameters")}
        if method.startswith("exact"):
            size |= self._rule_lengths()
        self.run("delete", MODEL, "--all-versions")
        return Fit(predictions, seconds, size)

    def run(self, *arguments: str) -> str:
        command = [str(self.binaries / "nsnt"), "--server", self.address, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"nsnt {arguments[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def _predict(self, split: Split, file: Path) -> np.ndarray:
        text = io.StringIO(self.run("predict", MODEL, str(file)))
        answers = pd.read_csv(text, float_precision="round_trip")
        if split.table.has_classes:
            return answers[[f"p_{name}" for name in class_names(split.table)]].to_numpy(float)
        return answers["prediction"].to_numpy(float)

    def _rule_lengths(self) -> dict[str, float]:
        """The median conditions in a rule and terms in a formula."""
        lines = self.run("rules", MODEL, "--format=json").splitlines()
        rules = [json.loads(line) for line in lines]
        formulas = [formula for rule in rules for formula in rule["formulas"]]
        return {
            "conditions": statistics.median(len(rule.get("conditions", [])) for rule in rules),
            "terms": statistics.median(len(formula.get("terms", [])) for formula in formulas),
        }


def cpu_seconds(process_id: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(process_id, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


@contextlib.contextmanager
def serve(binaries: Path, threads: int = 1) -> Iterator[Service]:
    """Runs a server with an empty store, on free loopback ports."""
    with tempfile.TemporaryDirectory() as scratch:
        listen, metrics, http = _free_addresses(3)
        command = [str(binaries / "nsnt-server"), "--listen", listen, "--metrics", metrics]
        command += ["--http", http, "--store", f"{scratch}/store", "--threads", str(threads)]
        log = Path(scratch, "server.log")
        with (
            log.open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=output) as server,
        ):
            try:
                service = Service(binaries, listen, server.pid, Path(scratch))
                if not _becomes_healthy(service, server):
                    raise RuntimeError(f"the server did not start:\n{log.read_text()}")
                yield service
            finally:
                server.terminate()


def _free_addresses(count: int) -> list[str]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{one.getsockname()[1]}" for one in held]


def _becomes_healthy(service: Service, server: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(RuntimeError):
            service.run("health")
            return True
        time.sleep(0.1)
    return False
