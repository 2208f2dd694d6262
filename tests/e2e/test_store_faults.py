"""A store that vanishes, or is locked for a backup, never changes an answer in silence."""

import contextlib
import fcntl
import shutil

import pytest
from harness import PATIENCE_SECONDS
from serving import Caller, Code, eventually, files_of, metric, refused


@pytest.fixture
def promoted(api, start_server):
    """A server where m@1 is live and m@2 is not, and its caller."""
    server = start_server("--drain-seconds=1")
    caller = Caller(api, server.channel)
    caller.train("m", high=1)
    caller.train("m", high=2)
    caller.set_alias("m@1")
    return server, caller


def empty(folder):
    for entry in folder.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


LOSSES = {
    "the index": lambda store: (store / "m/index.json").unlink(),
    "the live version": lambda store: (store / "m/1.nsnt").unlink(),
    "everything in the folder": empty,
    "the folder": shutil.rmtree,
}


@pytest.mark.parametrize("lost", LOSSES)
def test_the_last_good_state_is_served_and_the_loss_reported(promoted, tmp_path, lost):
    server, caller = promoted
    shutil.copytree(server.store, tmp_path / "backup")
    LOSSES[lost](server.store)
    eventually(lambda: metric(server, "nsnt_store_faults") > 0)
    assert [caller.predict(model)[1] for model in ["m", "m@live", "m@2"]] == [1, 1, 2]
    assert "store_fault" in [event["event"] for event in server.events()]

    shutil.copytree(tmp_path / "backup", server.store, dirs_exist_ok=True)
    eventually(lambda: metric(server, "nsnt_store_faults") == 0)
    assert caller.train("m", high=3).version == 3 and caller.predict("m")[1] == 1


def test_nothing_is_written_where_the_store_was(promoted):
    server, caller = promoted
    empty(server.store)
    (server.store / ".lock").touch()  # As the command for a backup would.
    for name in ["m", "new"]:
        with refused(Code.INTERNAL, "still mounted"):
            caller.train(name)
    assert [entry.name for entry in server.store.iterdir()] == [".lock"]


def test_a_lost_index_does_not_promote_a_version_after_a_restart(api, promoted, start_server):
    server, _ = promoted
    server.stop()
    (server.store / "m/history.jsonl").unlink()  # As in a store from before histories.
    start_server(store=server.store).stop()
    (server.store / "m/index.json").unlink()
    with refused(Code.DATA_LOSS, "m/index.json"):
        Caller(api, start_server(store=server.store).channel).predict("m")


@contextlib.contextmanager
def backup_lock(server):
    with (server.store / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def test_a_write_that_passes_its_deadline_during_a_backup_is_not_applied(api, promoted):
    server, caller = promoted
    upload = api.ImportModelRequest(name="m", file=caller.export("m"))
    before = files_of(server.store)
    with backup_lock(server):
        for call, request in [
            (caller.SetAlias, api.SetAliasRequest(model="m@2", alias="live")),
            (caller.DeleteAlias, api.DeleteAliasRequest(name="m", alias="live")),
            (caller.DeleteModel, api.DeleteModelRequest(model="m@2")),
            (caller.Train, caller.train_request("m")),
            (caller.ImportModel, iter([upload])),
        ]:
            with refused(Code.DEADLINE_EXCEEDED):
                call(request, timeout=0.3)
        assert caller.predict("m")[1] == 1
        eventually(lambda: metric(server, "nsnt_requests_in_flight") == 0)
    assert server.stop() == 0 and files_of(server.store) == before


def test_a_backup_does_not_hold_a_stopping_server(api, promoted):
    server, caller = promoted
    with backup_lock(server):
        move = caller.SetAlias.future(api.SetAliasRequest(model="m@2", alias="live"))
        training = caller.Train.future(caller.train_request("m"))
        eventually(lambda: metric(server, "nsnt_requests_in_flight") == 2)
        server.process.terminate()
        assert server.process.wait(PATIENCE_SECONDS) == 0
    assert Code.OK not in {move.code(), training.code()}
