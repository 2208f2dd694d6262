"""`nsnt history`: who changed a name, and when."""

import datetime
import json
import shutil

import pytest
from harness import ROOT
from serving import Caller, step_table
from web import answer

TOKENS = "admin token-a model-risk\nadmin token-b\nread token-r auditor\n"


def changes(events):
    return [(each["caller"], each["action"], each["version"], each["alias"]) for each in events]


def history(server, name="m", **settings):
    return server.nsnt("history", name, "--format=json", **settings).json_lines()


def test_every_change_is_kept_with_its_time_and_caller(start_server, tmp_path):
    (tmp_path / "tokens").write_text(TOKENS)
    server = start_server("--tokens", tmp_path / "tokens")
    named, unnamed, reader = ({"env": {"NSNT_TOKEN": f"token-{who}"}} for who in "abr")
    train = ["train", "m", "-", "--target=y", "--kind=cart", "--format=json"]
    start = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    hashes = [
        server.nsnt(*train, stdin=step_table(high), **who).json()["model"]["hash"]
        for high, who in [(1, named), (2, unnamed)]
    ]
    server.nsnt("alias", "m@1", "live", **named)
    server.nsnt("alias", "m@2", "live", **unnamed)
    server.nsnt("delete", "m@2", code=8, **named)
    server.nsnt("alias", "m", "live", "--delete", **named)
    server.nsnt("delete", "m", "--all-versions", **unnamed)
    end = datetime.datetime.now(datetime.UTC)
    server.stop()

    replica = start_server("--tokens", tmp_path / "tokens", "--read-only", store=server.store)
    events = history(replica, **reader)
    assert changes(events) == [
        ("model-risk", "version-saved", 1, ""),
        ("admin", "version-saved", 2, ""),
        ("model-risk", "alias-set", 1, "live"),
        ("admin", "alias-set", 2, "live"),
        ("model-risk", "alias-deleted", 2, "live"),
        ("admin", "version-deleted", 1, ""),
        ("admin", "version-deleted", 2, ""),
    ]
    assert all(each["hash"] == hashes[each["version"] - 1] for each in events)
    times = [start, *(datetime.datetime.fromisoformat(each["time"]) for each in events), end]
    assert times == sorted(times)
    assert "moved live from version 1 to 2" in replica.nsnt("history", "m", **reader).stdout
    served = answer(replica, "/v1/models/m/history", headers={"Authorization": "Bearer token-r"})
    assert served["events"] == events
    assert "token-" not in (server.store / "m/history.jsonl").read_text()


def test_history_comes_in_pages(api, server):
    caller = Caller(api, server.channel)
    for _ in range(3):
        caller.train("paged")
    first = caller.GetHistory(api.GetHistoryRequest(name="paged", page_size=2))
    rest = caller.GetHistory(api.GetHistoryRequest(name="paged", page_token=first.next_page_token))
    assert [[each.version for each in page.events] for page in (first, rest)] == [[1, 2], [3]]
    assert rest.next_page_token == "" and first.events[0].caller == "anonymous"


def test_a_torn_last_line_costs_only_its_caller(api, server):
    caller, file = Caller(api, server.channel), server.store / "torn/history.jsonl"
    caller.train("torn")
    file.write_bytes(file.read_bytes()[:-20])
    caller.train("torn")
    saved = [("", "version-saved", 1, ""), ("anonymous", "version-saved", 2, "")]
    assert changes(history(server, "torn")) == saved


@pytest.mark.parametrize(("name", "code"), [("absent", 4), ("m@1", 3), ("../m", 3)])
def test_a_wrong_name_is_refused(server, name, code):
    server.nsnt("history", name, code=code)


def test_a_store_from_before_histories_says_what_was_not_recorded(start_server, tmp_path):
    (tmp_path / "m").mkdir()
    for number in [1, 2]:
        shutil.copy(ROOT / "tests/golden/cart.nsnt", tmp_path / f"m/{number}.nsnt")
    index = {"format": 1, "last_version": 2, "aliases": {"live": 1}}
    (tmp_path / "m/index.json").write_text(json.dumps(index))
    server = start_server(store=tmp_path)
    found = [
        ("", "version-saved", 1, ""),
        ("", "version-saved", 2, ""),
        ("", "alias-set", 1, "live"),
    ]
    assert changes(history(server)) == found and history(server)[2]["time"] is None
    assert "not recorded" in server.nsnt("history", "m").stdout

    server.nsnt("alias", "m@2", "live")
    assert changes(history(server)) == [*found, ("anonymous", "alias-set", 2, "live")]
