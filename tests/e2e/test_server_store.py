"""The store loses nothing: through crashes, failed writes, damage and other servers."""

import contextlib
import hashlib
import itertools
import json
import random
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from serving import Caller, Code, eventually, files_of, metric, refused, repeating


@pytest.fixture
def connect(api, start_server):
    def start(*flags, **settings):
        server = start_server(*flags, **settings)
        return server, Caller(api, server.channel)

    return start


def test_aliases_decide_what_a_bare_name_means_across_restarts(api, connect):
    server, caller = connect()
    first, second = caller.train("m", high=1), caller.train("m", high=2)
    assert caller.predict("m") == (second, 2)
    assert caller.set_alias("m@2").previous_version == 0
    caller.train("m", high=3)
    assert caller.predict("m") == (second, 2)
    assert caller.set_alias("m@1").previous_version == 2
    for fields in [{"model": "m@1"}, {"model": "m", "all_versions": True}]:
        with refused(Code.FAILED_PRECONDITION, '"live"'):
            caller.delete(**fields)
    server.stop()

    _, caller = connect(store=server.store)
    assert caller.predict("m") == caller.predict("m@live") == (first, 1)
    assert [list(each.aliases) for each in caller.models()] == [["live"], [], []]
    assert caller.DeleteAlias(api.DeleteAliasRequest(name="m", alias="live")).model == first
    assert caller.predict("m")[1] == 3


def test_a_version_number_is_never_used_again(connect):
    server, caller = connect()
    versions = [caller.train("m"), caller.train("m")]
    assert list(caller.delete("m", all_versions=True).deleted) == versions
    assert caller.models() == [] and caller.train("m").version == 3
    server.stop()
    (server.store / "m/3.nsnt").unlink()
    assert connect(store=server.store)[1].train("m").version == 4


def test_a_name_cannot_leave_the_folder(api, connect):
    server, caller = connect()
    caller.train("m")
    file, before = caller.export("m"), set(server.store.parent.rglob("*"))
    outside = str(server.store.parent / "out")
    for name in ["", ".", "..", "../out", outside, "a/b", ".lock", "a\0b", "a@1", "é", "n" * 65]:
        with refused(Code.INVALID_ARGUMENT, "not a model name"):
            caller.train(name)
        with refused(Code.INVALID_ARGUMENT, "not a model name"):
            caller.ImportModel(iter([api.ImportModelRequest(name=name, file=file)]))
        with refused(Code.INVALID_ARGUMENT):
            caller.delete(name, all_versions=True)
    assert set(server.store.parent.rglob("*")) == before


def test_fifty_kills_lose_no_acknowledged_version_and_leave_no_partial_one(connect, tmp_path):
    chance, highs, acknowledged, lives = random.Random(0), itertools.count(1), {}, []

    def keep_training(caller, name, started):
        with contextlib.suppress(grpc.RpcError):
            while True:
                high = next(highs)
                version = caller.train(name, high)
                assert acknowledged.setdefault((name, version.version), (version, high))[1] == high
                if name == "a":
                    caller.set_alias(f"a@{version.version}")
                    lives.append(version.version)
                started.set()
        started.set()

    for _ in range(50):
        server, caller = connect("--max-trainings=2", "--metrics=off", store=tmp_path)
        with ThreadPoolExecutor() as pool:
            started = threading.Event()
            work = [pool.submit(keep_training, caller, name, started) for name in "ab"]
            started.wait()
            time.sleep(chance.uniform(0, 0.02))
            server.process.kill()
            server.process.wait()
        assert [each.result() for each in work] and server.events()[0]["event"] == "serving"

    server, caller = connect(store=tmp_path)
    assert len(acknowledged) >= 50 and metric(server, "nsnt_store_faults") == 0
    for (name, number), answer in acknowledged.items():
        assert caller.predict(f"{name}@{number}") == answer
    assert caller.predict("a@live")[0].version >= lives[-1]
    assert len(list(tmp_path.glob("*/*.nsnt"))) == metric(server, "nsnt_models_loaded")


def test_a_failed_write_is_an_error_and_harms_nothing(connect):
    server, caller = connect()
    first = caller.train("m")
    caller.set_alias("m@1")
    second, before = caller.train("m", high=2), files_of(server.store)

    # With this limit on a file's size, a write fails part way, as on a full disk.
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20, unlimited[1]))
    for change in [lambda: caller.train("m"), lambda: caller.train("n")]:
        with refused(Code.RESOURCE_EXHAUSTED, "cannot write"):
            change()
    with refused(Code.RESOURCE_EXHAUSTED, "cannot write"):
        caller.set_alias("m@2")
    assert files_of(server.store) == before and caller.predict("m") == (first, 1)
    assert list(caller.delete("m@2").deleted) == [second]

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert caller.train("m").version == 3


def test_alias_flips_under_load_give_no_failed_or_mixed_reply(connect):
    _, caller = connect()
    versions = {1: caller.train("m", high=1)}
    caller.set_alias("m@1")
    with repeating(lambda: caller.predict("m"), threads=3) as replies:
        for high in range(2, 42):
            versions[high] = caller.train("m", high)
            caller.set_alias(f"m@{high}")
            caller.delete(f"m@{high - 1}")
            assert caller.predict("m")[1] == high
    assert all(version == versions[high] for version, high in replies)
    assert len({high for _, high in replies}) > 5


def as_newer_format(file):
    body = b"\x08\x63" + file[2:-32]
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize(
    ("spoil", "code"),
    [(lambda file: file[:-40], Code.DATA_LOSS), (as_newer_format, Code.FAILED_PRECONDITION)],
)
def test_a_file_that_cannot_be_loaded_is_reported_and_passed_over(connect, spoil, code):
    server, caller = connect()
    first, second = caller.train("m", high=1), caller.train("m", high=2)
    caller.set_alias("m@2", "beta")
    path = server.store / "m/2.nsnt"
    intact = path.read_bytes()
    path.write_bytes(spoil(intact))
    eventually(lambda: metric(server, "nsnt_store_faults") == 1)
    assert caller.predict("m@beta") == (second, 2), "a loaded version outlasts damage to its file"
    server.stop()

    server, caller = connect(store=server.store)
    assert caller.predict("m") == (first, 1) and "m/2.nsnt" in caller.models()[1].error
    assert [event["event"] for event in server.events()] == ["store_fault", "serving"]
    for call in [caller.predict, caller.set_alias]:
        with refused(code, "m/2.nsnt"):
            call("m@beta")

    path.write_bytes(intact)
    eventually(lambda: caller.predict("m@beta") == (second, 2))
    assert metric(server, "nsnt_store_faults") == 0


def test_a_damaged_index_never_makes_a_bare_name_mean_the_newest(connect):
    server, caller = connect()
    first, _ = caller.train("m"), caller.train("m")
    caller.set_alias("m@1")
    server.stop()
    (server.store / "m/index.json").write_text("")

    _, caller = connect(store=server.store)
    for call in [caller.predict, caller.train]:
        with refused(Code.DATA_LOSS, "m/index.json"):
            call("m")
    assert caller.predict("m@1")[0] == first


def test_replicas_train_at_once_and_see_each_others_changes(connect, tmp_path):
    callers = [connect(store=tmp_path)[1] for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(lambda n: callers[n % 2].train("m", high=n + 1), range(20)))
    assert sorted(version.version for version in versions) == list(range(1, 21))

    callers[0].set_alias(f"m@{versions[0].version}")
    callers[0].delete(f"m@{versions[1].version}")
    eventually(lambda: callers[1].predict("m") == (versions[0], 1))
    eventually(lambda: len(callers[1].models()) == 19)
    assert callers[0].train("r", request_id="a") == callers[1].train("r", request_id="a")


def test_a_read_only_server_follows_the_store_and_never_writes(api, connect):
    trainer, caller = connect()
    first = caller.train("m")
    (trainer.store / ".lock").unlink()
    before = files_of(trainer.store)
    _, replica = connect(store=trainer.store, env={"NSNT_READ_ONLY": "true"})
    assert replica.predict("m")[0] == first
    upload = api.ImportModelRequest(name="m", file=replica.export("m"))
    for change in [replica.train, replica.set_alias, lambda _: replica.ImportModel(iter([upload]))]:
        with refused(Code.FAILED_PRECONDITION, "read-only"):
            change("m")
    with refused(Code.FAILED_PRECONDITION, "read-only"):
        replica.delete("m@1")
    assert files_of(trainer.store) == before

    second = caller.train("m", high=2)
    eventually(lambda: replica.predict("m") == (second, 2))


def test_stopping_one_of_two_replicas_fails_no_call(api, connect, start_server):
    one, caller = connect()
    caller.train("m")
    two = start_server("--read-only", store=one.store)
    config = {
        "loadBalancingConfig": [{"round_robin": {}}],
        "healthCheckConfig": {"serviceName": ""},
    }
    options = [("grpc.service_config", json.dumps(config)), ("grpc.enable_http_proxy", 0)]

    def answered(server):
        return metric(server, "nsnt_requests_total", method="Predict")

    with grpc.insecure_channel(f"ipv4:{one.grpc},{two.grpc}", options) as channel:
        balanced = Caller(api, channel)
        with repeating(lambda: balanced.predict("m"), threads=4):
            eventually(lambda: answered(one) > 50 and answered(two) > 50)
            assert one.stop() == 0
            so_far = answered(two)
            eventually(lambda: answered(two) > so_far + 50)
