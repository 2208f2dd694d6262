"""The Python client's private servers: they need no set-up, and leave nothing behind."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import nsnt
import pandas as pd
import pytest
from harness import BIN, ROOT, environment, processes_naming
from serving import eventually

CART = {"kind": "cart", "max_leaves": 8}

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files, which each private server names on its command line."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "client/python"))
    return folder


@pytest.fixture(scope="module")
def frame(loans):
    return pd.read_csv(loans).drop(columns=["rate", "grade"])


def is_clean(scratch: Path):
    return not processes_naming(scratch) and not any(scratch.glob("nsnt-*"))


def test_a_private_server_is_for_its_client_alone(scratch, frame, monkeypatch):
    monkeypatch.setenv("NSNT_READ_ONLY", "true")
    with nsnt.Client.local() as client:
        assert client.train("mine", frame, "defaulted", **CART).version == 1
        assert not is_clean(scratch)
        with pytest.raises(nsnt.AccessError):
            nsnt.Client(client._connection.settings.server).models()
    assert is_clean(scratch)
    assert nsnt.Client.local().models().empty
    assert is_clean(scratch)


def test_named_folders_outlast_the_server(tmp_path, frame):
    with nsnt.Client.local(tmp_path / "my models", decisions=tmp_path / "log") as client:
        model = client.train("kept", frame, "defaulted", **CART)
        answers = client.predict(model, frame.head(3))
        pickled = pickle.dumps(client)
    assert pickle.loads(pickled).decisions(model).id.tolist() == answers.id.tolist()


def test_a_server_that_cannot_start_says_why(scratch, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(nsnt.UnavailableError, match="exited with 1 .*/file"):
        nsnt.Client.local(tmp_path / "file")
    monkeypatch.setenv("PATH", str(scratch))
    with pytest.raises(nsnt.UnavailableError, match="not on PATH: install nsnt's .deb"):
        nsnt.Client.local()
    assert is_clean(scratch)


SESSION = """
import threading, time, nsnt
clients = []
starter = threading.Thread(target=lambda: clients.append(nsnt.Client.local()))
starter.start(), starter.join()
try:
    print(len(clients[0].models()), flush=True)
    while True:
        time.sleep(0.01)
except KeyboardInterrupt:
    print(len(clients[0].models()), flush=True)
"""


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_the_server_outlasts_a_thread_and_an_interrupt_but_not_python(scratch, blow):
    with subprocess.Popen(
        [sys.executable, "-c", SESSION],
        stdout=subprocess.PIPE,
        env=environment(),
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as python:
        assert python.stdout.readline() == b"0\n"
        was_running = not is_clean(scratch)
        os.killpg(python.pid, blow)
        assert python.stdout.read() == (b"0\n" if blow == signal.SIGINT else b"")
    assert was_running
    eventually(lambda: is_clean(scratch))
