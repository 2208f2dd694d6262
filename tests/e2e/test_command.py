"""The nsnt command: its subcommands, flags, output forms and exit codes."""

import csv
import io
import os
import pty
import re
import subprocess

import pytest
from harness import BIN, PATIENCE_SECONDS, ROOT, environment, nsnt

DEFAULTED = ["--target", "defaulted", "--ignore", "rate", "--ignore", "grade"]
RATE = ["--target", "rate", "--ignore", "defaulted", "--ignore", "grade"]
GRADE = ["--target", "grade", "--ignore", "defaulted", "--ignore", "rate"]
CART = ["--kind", "cart", "--max-leaves", "4"]
HEADER = "age,income,debt_ratio,region,offer\n"
ROW = "30,40000,0.7,south,1\n"


@pytest.fixture(scope="module")
def server(start_module_server, loans):
    server = start_module_server()
    server.nsnt("train", "defaulted", loans, *DEFAULTED, *CART)
    server.nsnt("train", "rate", loans, *RATE, *CART)
    return server


def on_terminal(server, *arguments):
    """What the command writes when both of its outputs are a terminal."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [BIN / "nsnt", *arguments],
        stdout=theirs,
        stderr=theirs,
        env=environment({"NSNT_SERVER": server.grpc}),
    ):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError), open(ours, "rb", buffering=0) as screen:  # EIO at the end.
            while piece := screen.read(4096):
                shown += piece
    return shown.decode()


def test_every_option_of_the_service_has_a_documented_flag(api):
    renamed = {
        "missing_values": "missing",
        "class_weights": "class-weight",
        "reason_codes": "reason-code",
        "bands": "band",
        "reason_texts": "reason-text",
        "time_budget_seconds": "time-budget",
    }

    def flags(message):
        for field in message.fields:
            inner = field.message_type
            if inner and inner.file.package == "nsnt.v1" and not inner.GetOptions().map_entry:
                yield from flags(inner)
            elif field.name != "feature":
                yield "--" + renamed.get(field.name, field.name.replace("_", "-"))

    # The server's page is left out, as some of its flags have the same names.
    pages = set(ROOT.glob("docs/*.md")) - {ROOT / "docs/operations.md"}
    manual = "".join(page.read_text() for page in pages)
    for subcommand, messages in {
        "train": [api.TrainOptions, api.ReadOptions],
        "predict": [api.RowOptions, api.ReadOptions],
        "explain": [api.ExplainOptions, api.RowOptions, api.ReadOptions],
        "evaluate": [api.ReadOptions],
    }.items():
        offered = set(re.findall(r"^ {2,11}(--[a-z-]+)", nsnt(subcommand, "--help").stdout, re.M))
        assert {flag for message in messages for flag in flags(message.DESCRIPTOR)} <= offered
        # Newer CLI11 repeats --version in each subcommand's help.
        assert offered - {"--version"} <= set(re.findall(r"--[a-z-]+", manual))


def test_flags_reach_the_server_with_names_taken_literally(server):
    rows = "".join(f"{i},{i % 3},{i % 5},{'a=1' if i < 30 else 'b'}\n" for i in range(60))
    flags = ["--ignore", "[p,q]", "--categorical", "r s", "--class-weight", "a=1=2.5"]
    flags += ["--seed", str(2**64 - 1), "--no-honest", "--threshold", "0.25", "--missing", ""]
    flags += ["--positive-class", "b"]
    table = 'x,"[p,q]",r s,y\n' + rows
    # The name is also that of a subcommand.
    server.nsnt("train", *flags, "models", "-", "--target", "y", *CART, stdin=table)
    options = server.nsnt("show", "models", "--format", "json").json()["options"]
    wanted = {"ignore": ["[p,q]"], "categorical": ["r s"], "class_weights": {"a=1": 2.5}}
    wanted |= {"seed": 2**64 - 1, "honest": False, "threshold": 0.25, "kind": "cart"}
    assert {name: options[name] for name in wanted} == wanted
    assert options["max_depth"] is None


@pytest.mark.parametrize(
    "arguments, said",
    [
        ([], "say what to do"),
        (["frobnicate"], "frobnicate"),
        (["train", "m", "-"], "--target is required"),
        (["train", "m", "-", "--target", "y", "--kind", "forest"], "neural-tree|cart|oblique"),
        (["train", "m", "-", "--target", "y", "--max-leaves", "4294967300"], "whole number"),
        (["train", "m", "-", "--target", "y", "--holdout", "nan"], "expected a number"),
        (["train", "m", "-", "--target", "y", "--target", "z"], "--target"),
        (["train", "m", "-", "--target", "\udcff"], "UTF-8"),
        (["explain", "m", "-", "--min", "age"], "COL=VALUE"),
        (["predict", "m", "-", "--format", "text"], "csv|json"),
        (["health", "--timeout", "-1"], "seconds"),
        (["health", "--tls-ca", "/dev/null"], "is empty"),
    ],
)
def test_a_wrong_command_line_exits_with_2(server, arguments, said):
    result = server.nsnt(*arguments, code=2)
    assert said in result.stderr and result.stdout == ""


def test_health_and_version(server):
    assert server.nsnt("health").stdout == "serving\n"
    assert server.nsnt("health", "--format", "json").json() == {"status": "serving"}
    assert re.fullmatch(r"nsnt \d+\.\d+\.\d+\n", nsnt("--version").stdout)


def test_a_models_life(start_server, loans, tmp_path):
    server = start_server()

    def listed():
        models = server.nsnt("models", "--format", "json").json_lines()
        return [(m["model"]["name"], m["model"]["version"], m["aliases"]) for m in models]

    train = ["train", "m", loans, *DEFAULTED, *CART, "--format", "json"]
    first = server.nsnt(*train, "--request-id", "once").json()
    assert first["size"]["leaves"] == 4
    assert server.nsnt(*train, "--request-id", "once").json()["model"] == first["model"]
    second = server.nsnt(*train, "--validation", loans).json()
    assert second["report"]["validation_rows"] == 400

    assert server.nsnt("alias", "m@1", "live").stdout == "m@live is now m@1.\n"
    assert listed() == [("m", 1, ["live"]), ("m", 2, [])]
    assert re.search(r"^m@1 +plain tree +defaulted +4 .* live$", server.nsnt("models").stdout, re.M)
    assert first["model"]["hash"] in server.nsnt("show", "m").stdout
    server.nsnt("delete", "m@1", code=8)

    server.nsnt("export", "m", "--format", "model", "--output", tmp_path / "file")
    copy = server.nsnt("import", "copy", tmp_path / "file", "--format", "json").json()
    assert copy["model"]["hash"] == first["model"]["hash"]
    sql = server.nsnt("export", "copy", "--format", "sql", "--output", "-").stdout
    assert "SELECT" in sql

    server.nsnt("alias", "m", "live", "--delete")
    assert server.nsnt("delete", "m", "--all-versions").stdout == "Deleted m@1.\nDeleted m@2.\n"
    server.nsnt("show", "m", code=4)
    assert listed() == [("copy", 1, [])]


def test_a_model_too_large_for_one_page_or_message(server, tmp_path):
    table = "x,y\n" + "".join(f"{i},{i * 7919 % 4001}\n" for i in range(3000))
    flags = ["--kind", "cart", "--max-leaves", "3000", "--min-leaf-rows", "1", "--holdout", "0"]
    flags += ["--numeric", "x", "--format", "json"]
    trained = server.nsnt("train", "large", "-", "--target", "y", *flags, stdin=table).json()
    server.nsnt("export", "large", "--format", "model", "--output", tmp_path / "file")
    assert (tmp_path / "file").stat().st_size > 256 << 10
    copy = server.nsnt("import", "large", tmp_path / "file", "--format", "json").json()
    assert copy["model"]["hash"] == trained["model"]["hash"]
    rules = server.nsnt("rules", "large", "--format", "json").json_lines()
    assert len({rule["id"] for rule in rules}) == trained["size"]["leaves"] > 1000


def test_a_restart_keeps_the_models(start_server, loans):
    before = start_server()
    before.nsnt("train", "m", loans, *GRADE, "--max-leaves", "4", "--epochs", "3")
    answers = before.nsnt("predict", "m", loans, "--format", "json").stdout
    before.close()
    after = start_server(store=before.store)
    assert after.nsnt("predict", "m", loans, "--format", "json").stdout == answers


def test_numbers_round_trip_in_csv_and_json(server, api, loans):
    request = api.PredictRequest(model="rate", data=api.Table(csv=loans.read_bytes()))
    numbers = list(api.stub(server).Predict(request).predictions.prediction.numbers)
    as_csv = server.nsnt("predict", "rate", loans).csv_rows()
    as_json = server.nsnt("predict", "rate", loans, "--format", "json").json_lines()
    assert [float(row["prediction"]) for row in as_csv] == numbers
    assert [row["prediction"] for row in as_json] == numbers


def test_evaluate_scores_the_predictions(server, loans):
    rows = server.nsnt("predict", "defaulted", loans, "--keep", "defaulted").csv_rows()
    accuracy = sum(row["prediction"] == row["defaulted"] for row in rows) / len(rows)
    scores = server.nsnt("evaluate", "defaulted", loans, "--format", "json").json()["scores"]
    assert scores["accuracy"] == pytest.approx(accuracy)
    assert re.search(
        rf"accuracy +{accuracy:.1%}", server.nsnt("evaluate", "defaulted", loans).stdout
    )


def test_a_file_of_many_pieces_is_answered_row_for_row(server):
    count = 60_000
    table = "id," + HEADER + "".join(f"{i},{ROW}" for i in range(count))
    result = server.nsnt("predict", "defaulted", "-", "--keep", "id", "--rule-ids", stdin=table)
    assert result.stdout.startswith("id,prediction,p_no,p_yes,rule_id\n")
    assert [row["id"] for row in result.csv_rows()] == [str(i) for i in range(count)]

    stopped = server.nsnt("predict", "defaulted", "-", stdin=table + "0,old" + ROW[2:], code=3)
    answered = len(stopped.csv_rows())
    assert 0 < answered <= count
    assert f"stops after {answered:,} rows" in stopped.stderr
    assert f'line {count + 2}, column "age"' in stopped.stderr


@pytest.mark.parametrize("subcommand", ["predict", "explain"])
def test_skipped_rows_keep_their_place_and_exit_with_9(server, subcommand):
    table = HEADER + ROW + "old" + ROW[2:] + ROW.replace("south", "moon")
    command = [subcommand, "rate", "-", "--skip-bad-rows"]
    result = server.nsnt(*command, "--format", "json", stdin=table, code=9)
    good, bad, unseen = result.json_lines()
    assert good["error"] is None and good["prediction"] > 0
    assert bad["error"]["column"] == "age" and bad["prediction"] is None
    assert "region" in [warning["column"] for warning in unseen["warnings"]]
    assert 'line 3, column "age"' in result.stderr and "1 of 3 rows" in result.stderr

    plain = server.nsnt(*command, stdin=table, code=9)
    assert "moon" in plain.stdout + plain.stderr
    if subcommand == "predict":
        assert [bool(row["prediction"]) for row in plain.csv_rows()] == [True, False, True]
    else:
        assert "Row 2: no answer" in plain.stdout


def test_a_failed_call_does_not_wait_for_more_input(server):
    command = [BIN / "nsnt", "predict", "absent", "-", "--server", server.grpc]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment()) as process:
        assert process.wait(PATIENCE_SECONDS) == 4


def test_a_failed_read_trains_nothing(server, loans, tmp_path):
    (tmp_path / "empty").touch()
    train = ["train", "half", loans, *DEFAULTED, *CART, "--validation"]
    assert "cannot read" in server.nsnt(*train, tmp_path / "absent", code=1).stderr
    assert "cannot read" in server.nsnt(*train, tmp_path, code=1).stderr
    assert "is empty" in server.nsnt(*train, tmp_path / "empty", code=3).stderr
    server.nsnt("show", "half", code=4)


def test_a_failed_write_is_an_error(server, loans, tmp_path):
    with open("/dev/full", "wb") as full:
        for command in (["predict", "rate", loans], ["rules", "rate"], ["models"], ["--help"]):
            assert "No space left" in server.nsnt(*command, stdout=full, code=1).stderr
    export = ["export", "--format", "model", "--output"]
    assert "No space left" in server.nsnt(*export, "/dev/full", "rate", code=1).stderr
    (tmp_path / "old").write_text("kept")
    server.nsnt(*export, tmp_path / "old", "absent", code=4)
    assert (tmp_path / "old").read_text() == "kept"


def test_text_that_a_spreadsheet_would_run_is_escaped(server):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-1-1", "-e5", "-2+cmd|'x'!A0"]
    harmless = ["+", "-", "-1", "+1.5", "-1e-5", "-1,250.5", "-$3", "a=b", 'a,"b"\nc', "a;=1"]
    table = io.StringIO()
    table.write("=note," + HEADER)
    csv.writer(table, lineterminator="\n").writerows(
        [note, *ROW.strip().split(",")] for note in formulas + harmless
    )
    command = ["predict", "rate", "-", "--keep", "=note"]
    escaped = server.nsnt(*command, stdin=table.getvalue())
    assert [row["'=note"] for row in escaped.csv_rows()] == ["'" + f for f in formulas] + harmless
    assert '"a;=1"' in escaped.stdout
    raw = server.nsnt(*command, "--raw", stdin=table.getvalue()).csv_rows()
    assert [row["=note"] for row in raw] == formulas + harmless


def test_keeping_a_column_named_as_an_output_is_refused(server):
    table = "prediction," + HEADER + "1," + ROW
    result = server.nsnt("predict", "rate", "-", "--keep", "prediction", stdin=table, code=3)
    assert "two columns named prediction" in result.stderr and result.stdout == ""


def test_control_characters_never_reach_a_terminal(server, tmp_path):
    odd = "\x1b]0;t\x07\x9b\u202e"
    table = tmp_path / "odd.csv"
    rows = "".join(f"{'ab'[i % 2]}{odd}z,{'yn'[i % 2]}{odd}z\n" for i in range(12))
    table.write_text(f"x{odd}z,y{odd}z\n{rows}")
    for command in (
        ["train", "odd", table, "--target", f"y{odd}z", *CART, "--min-leaf-rows", "1"],
        ["predict", "odd", table, "--raw"],
        ["explain", "odd", table],
        ["explain", "odd", table, "--format", "json"],
        ["rules", "odd"],
        ["show", "odd"],
        ["models"],
        ["export", "odd", "--format", "sql", "--output", "-"],
        ["predict", "odd", table, "--keep", f"absent{odd}z"],
    ):
        shown = on_terminal(server, *command).replace("\r\x1b[K", "").replace("\x1b[K", "")
        assert "]0;t" in shown and not re.search("[\x1b\x07\x9b\u202e]", shown), command
    assert server.nsnt("predict", "odd", table).csv_rows()[0]["prediction"] == f"y{odd}z"
    row = server.nsnt("explain", "odd", table, "--format", "json").json_lines()[0]
    assert row["prediction"] == f"y{odd}z"


def test_progress_shows_on_a_terminal_only(server, loans):
    train = ["train", "bar", loans, *DEFAULTED, *CART]
    assert re.search(r"\r\[#* *\] +\d+% ", on_terminal(server, *train))
    assert "\r" not in server.nsnt(*train).stderr
