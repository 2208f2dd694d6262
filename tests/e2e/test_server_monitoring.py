"""The metrics, as Prometheus sees them, and the files in deploy/ that rest on them."""

import json
import re
import socket
import subprocess
import urllib.error
import urllib.parse

import pytest
from harness import BIN, ROOT, run, tool, write_loans
from serving import Caller, Code, eventually, http_get, metric, refused, scrape

DEPLOY = ROOT / "deploy"


@pytest.fixture(scope="module")
def caller(api, server, loans):
    caller = Caller(api, server.channel)
    options = {"target": "rate", "kind": "MODEL_KIND_CART", "max_leaves": 48, "min_leaf_rows": 2}
    options["ignore"] = ["defaulted", "grade"]
    caller.train("rate", data={"csv": loans.read_bytes()}, options=options)
    caller.Predict(api.PredictRequest(model="rate", data={"csv": loans.read_bytes()}))
    return caller


def test_odd_values_are_counted_for_the_version_until_it_is_deleted(api, server, caller):
    caller.train("odd")
    rows = b"x,colour\n1,red\nNA,NA\n-5,green\n99,\nword,red\n"
    fields = {"model": "odd", "data": {"csv": rows}, "row_options": {"skip_bad_rows": True}}
    caller.Predict(api.PredictRequest(**fields))
    list(caller.ExplainStream(iter([api.ExplainStreamRequest(part=fields)])))
    expected = {"rows": 8, "missing_values": 6, "unseen_values": 2, "out_of_range_values": 4}
    for name, count in expected.items():
        assert metric(server, f"nsnt_{name}_total", model="odd", version=1) == count
    assert metric(server, "nsnt_requests_total", method="ExplainStream", status="OK") == 1
    assert metric(server, "nsnt_request_duration_seconds_count", method="ExplainStream") == 1
    caller.delete("odd@1")
    assert '"odd"' not in scrape(server)


def test_callers_cannot_grow_the_label_sets(server, caller):
    def series_after_asking_for(names):
        for name in names:
            with refused(Code.NOT_FOUND):
                caller.predict(name)
            with refused(Code.UNIMPLEMENTED):
                server.channel.unary_unary(f"/nsnt.v1.TreeService/{name}")(b"")
        return re.findall(r"^(nsnt_\S+) ", scrape(server), re.MULTILINE)

    assert series_after_asking_for(["a"]) == series_after_asking_for(["b", "c@3", "d@beta"])
    assert metric(server, "nsnt_requests_total", method="Predict", status="NOT_FOUND") == 4


def test_shifted_traffic_raises_the_drift_gauge_and_unshifted_does_not(
    api, server, caller, tmp_path
):
    header, *fresh = write_loans(tmp_path / "fresh.csv", 6000, seed=1).read_bytes().splitlines()
    indebted = [line for line in fresh if float(line.split(b",")[2]) > 0.6]

    def drift_after(lines):
        for start in range(0, len(lines), 500):
            table = b"\n".join([header, *lines[start : start + 500]])
            caller.Predict(api.PredictRequest(model="rate", data={"csv": table}))
        return metric(server, "nsnt_rule_drift", model="rate")

    assert drift_after(fresh) < 0.1
    assert drift_after(indebted * 2) > 0.25
    assert drift_after(fresh * 2) < 0.1


def test_promtool_passes_the_metrics_the_configuration_and_the_rules(server, caller):
    promtool = tool("promtool")
    run(promtool, "check", "metrics", stdin=scrape(server))
    run(promtool, "check", "config", DEPLOY / "prometheus/prometheus.yml")
    run(promtool, "test", "rules", DEPLOY / "prometheus/alerts_test.yml")


def test_alerts_dashboard_and_manual_name_the_metrics_that_exist(server, caller):
    exposed = set(re.findall(r"^# TYPE (nsnt_\w+)", scrape(server), re.MULTILINE))

    def named_in(path):
        names = re.findall(r"\bnsnt_\w+", path.read_text())
        return {re.sub("_(bucket|sum|count)$", "", name) for name in names}

    assert named_in(DEPLOY / "prometheus/alerts.yml") <= exposed
    assert named_in(DEPLOY / "grafana/dashboard.json") == exposed
    assert named_in(ROOT / "docs/operations.md") == exposed


@pytest.fixture
def prometheus(server, tmp_path):
    """Asks a real Prometheus, which scrapes `server` by the shipped configuration."""
    shipped = (DEPLOY / "prometheus/prometheus.yml").read_text()
    config = shipped.replace("nsnt:9464", server.metrics).replace("15s", "200ms")
    (tmp_path / "p.yml").write_text(config.replace("alerts.yml", f"{DEPLOY}/prometheus/alerts.yml"))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    flags = ["--config.file=p.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]

    def ask(query):
        assert process.poll() is None
        url = f"http://{address}/api/v1/query?query={urllib.parse.quote(query)}"
        return json.loads(http_get(url))["data"]["result"]

    with subprocess.Popen([tool("prometheus"), *flags], cwd=tmp_path) as process:
        yield ask
        process.kill()


def test_a_real_prometheus_scrapes_the_server_and_runs_the_dashboard(caller, prometheus):
    def loaded():
        try:
            return prometheus('nsnt_models_loaded{job="nsnt"}')
        except urllib.error.URLError:
            return None

    assert eventually(loaded)[0]["value"][1] == str(len(caller.models()))
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    for target in [target for panel in panels for target in panel["targets"]]:
        assert isinstance(prometheus(target["expr"].replace("$__rate_interval", "1m")), list)


def test_compose_and_kustomize_validate_and_set_only_real_variables():
    run(tool("docker-compose"), "-f", DEPLOY / "compose.yaml", "config", "--quiet")
    manifests = run(tool("kustomize"), "build", DEPLOY / "kubernetes").stdout
    kinds = sorted(re.findall(r"^kind: (\w+)", manifests, re.MULTILINE))
    assert kinds == ["Deployment"] * 2 + [
        "HorizontalPodAutoscaler",
        "PersistentVolumeClaim",
        "PodDisruptionBudget",
        "Service",
        "Service",
    ]
    used = set(re.findall(r"NSNT_\w+", manifests + (ROOT / "Dockerfile").read_text()))
    assert used <= set(re.findall(r"NSNT_\w+", run(BIN / "nsnt-server", "--help").stdout))


def test_the_manual_lists_every_flag():
    flags = set(re.findall(r"--[a-z-]+", run(BIN / "nsnt-server", "--help").stdout))
    manual = set(re.findall(r"--[a-z-]+", (ROOT / "docs/operations.md").read_text()))
    assert flags - manual == {"--help", "--version"}
