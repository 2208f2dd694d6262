"""Fixtures for tests that drive real servers. The helpers behind them are in harness.py."""

import contextlib
import importlib
import sys
import types

import pytest
from harness import ROOT, Server, run, write_loans


@contextlib.contextmanager
def server_factory(tmp_path_factory):
    with contextlib.ExitStack() as running:

        def start(*flags, **settings):
            server = Server(tmp_path_factory.mktemp("server"), *flags, **settings)
            running.callback(server.close)
            return server.wait_until_serving()

        yield start


@pytest.fixture
def start_server(tmp_path_factory):
    """start_server(*flags, store=None, env=None, **popen) gives a Server for one test."""
    with server_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="module")
def start_module_server(tmp_path_factory):
    """As start_server, for servers that last for a whole file of tests."""
    with server_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="module")
def server(start_module_server):
    """A server with the default flags, shared by a file of tests."""
    return start_module_server()


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """Every message and enum value of nsnt.v1, such as api.TrainRequest; api.stub(server)."""
    folder = tmp_path_factory.mktemp("stubs")
    protos = sorted(path.relative_to(ROOT / "proto") for path in ROOT.glob("proto/nsnt/v1/*.proto"))
    plugin = "--plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin"
    command = ["protoc", f"--python_out={folder}", f"--grpc_out={folder}", plugin, *protos]
    run(*command, cwd=ROOT / "proto")
    with pytest.MonkeyPatch.context() as patch:
        # A package of its own, so that it and the Python client's `nsnt` can share a process.
        for module in folder.glob("nsnt/v1/*.py"):
            module.write_text(module.read_text().replace("from nsnt.v1 ", "from nsnt_stubs.v1 "))
        (folder / "nsnt").rename(folder / "nsnt_stubs")
        patch.setattr(sys, "path", [str(folder), *sys.path])
        names = {}
        for module in [f"{proto.stem}_pb2" for proto in protos] + ["service_pb2_grpc"]:
            names |= vars(importlib.import_module(f"nsnt_stubs.v1.{module}"))
    public = {name: value for name, value in names.items() if not name.startswith("_")}
    return types.SimpleNamespace(
        **public, stub=lambda server: public["TreeServiceStub"](server.channel)
    )


@pytest.fixture(scope="session")
def loans(tmp_path_factory):
    """The path of a small synthetic table; see harness.write_loans."""
    return write_loans(tmp_path_factory.mktemp("tables") / "loans.csv")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A browser for the web page; see page_driver.Page."""
    opened = importlib.import_module("page_driver").Page(tmp_path_factory.mktemp("downloads"))
    with opened.browser:
        yield opened


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """A folder with self-signed NAME.crt and NAME.key for a server, a friend and a stranger."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ["server", "friend", "stranger"]:
        command = "openssl req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        command += f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1,DNS:{name}.test"
        run(*command.split(), "-keyout", f"{name}.key", "-out", f"{name}.crt", cwd=folder)
    return folder
