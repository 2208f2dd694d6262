"""A message names an option as its caller would write it, and gives the option as data."""

import re

import grpc
import nsnt
import pandas as pd
import pytest
import web
from harness import BIN, ROOT, run

TABLE = "größe,y\n" + "".join(f"{i},{i % 7 / 3}\n" for i in range(30))
STRAY = TABLE + "12k,1\n"
SOURCES = [path for folder in ("core", "server/api") for path in (ROOT / folder).rglob("*.[ch]*")]
LITERAL = r'"((?:[^"\\\n]|\\.)*)"'


@pytest.fixture(scope="module")
def client(server):
    server.nsnt("train", "m", "-", "--target", "y", "--kind", "cart", stdin=TABLE)
    with nsnt.Client(server.grpc) as client:
        yield client


@pytest.fixture(scope="module")
def flags():
    listing = run(BIN / "nsnt", "--help").stdout.lower().split("subcommands:")[1]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    helps = "".join(run(BIN / "nsnt", command, "--help").stdout for command in commands)
    return set(re.findall(r"^ {2,11}(--[a-z-]+)", helps, re.MULTILINE))


def spelled_flags(code, flags):
    """The flags of the command in the string literals of `code`. The server's own are allowed."""
    joined = re.sub(r'"\s*\n\s*"', "", re.sub(r"^\s*//.*", "", code, flags=re.MULTILINE))
    texts = "\n".join(re.findall(LITERAL, joined))
    return set(re.findall(r"(?<!server's )--[a-z][a-z-]*", texts)) & flags


def unknown_options(code, api):
    """The fields that `code` names but no request has, and the words that their enums lack."""
    named = re.findall(r'\bOption\(\s*"([^"]*)"(?:,\s*"([^"]*)")?', code)
    named += [(path, "") for path in re.findall(r'"((?:options|read|row_options)\.[\w.]+)"', code)]
    requests = [kind.DESCRIPTOR for name, kind in vars(api).items() if name.endswith("Request")]

    def has(message, path, word):
        name, _, rest = path.partition(".")
        field = message and message.fields_by_name.get(name)
        if field and rest:
            return has(field.message_type, rest, word)
        if field and field.enum_type and word:
            prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
            return prefix + word.upper().replace("-", "_") in field.enum_type.values_by_name
        return bool(field)

    return {path for path, word in named if not any(has(kind, path, word) for kind in requests)}


def test_core_spells_no_flag_of_the_command(flags):
    planted = 'f("pass --holdout", "the server\'s --max-leaves");'
    assert spelled_flags(planted, flags) == {"--holdout"}
    found = {path: spelled_flags(path.read_text(), flags) for path in SOURCES}
    assert not {path: names for path, names in found.items() if names}, "use Option(...)"


def test_core_names_only_options_that_exist(api):
    planted = 'Option("options.epochs") Option("options.kind", "tree") Option("read.decimal", ",")'
    assert unknown_options(planted, api) == {"options.epochs", "options.kind"}
    found = {path: unknown_options(path.read_text(), api) for path in SOURCES}
    assert not {path: names for path, names in found.items() if names}


@pytest.mark.parametrize(
    ("options", "table", "wanted"),
    [
        ([], STRAY, '(pass --categorical "größe" if it is a label, or list it with --missing if'),
        ([], 'x,y\n1.5,1\n"2,5",2\n', "(pass --decimal . or --decimal ,)"),
        ([], "x,y\n1,1\n2,2\n3,3\n", "(pass --task classification or --task regression)"),
        ([], "1,2\n3,4\n", "(pass --no-header if this line is data)"),
        (["--max-terms", "2"], TABLE, "error: --max-terms needs --exact\n"),
        (["--time-budget", "0"], TABLE, "error: --time-budget must be above 0"),
        (["--validation", "bad.csv"], TABLE, "is not a number (list it with --missing if"),
    ],
)
def test_the_command_names_flags(server, tmp_path, options, table, wanted):
    (tmp_path / "bad.csv").write_text(STRAY)
    train = ["train", "bad", "-", "--target", "y", *options]
    assert wanted in server.nsnt(*train, stdin=table, cwd=tmp_path, code=3).stderr


def test_grpc_names_fields_and_gives_details(server, api):
    request = api.TrainRequest(name="bad", data={"csv": STRAY.encode()}, options={"target": "y"})
    with pytest.raises(grpc.RpcError) as failure:
        api.stub(server).Train(request)
    trailer = dict(failure.value.trailing_metadata())["grpc-status-details-bin"]
    status, advice = api.ErrorStatus.FromString(trailer), api.Advice()
    assert status.details[0].Unpack(advice)
    assert (status.code, status.message) == (3, failure.value.details())
    text = status.message.encode()
    assert [
        (o.field, o.value.string_value, text[o.start :][: o.length].decode())
        for o in advice.options
    ] == [
        ("options.categorical", "größe", 'options.categorical="größe"'),
        ("read.missing_values", "", "read.missing_values"),
        ("options.ignore", "größe", 'options.ignore="größe"'),
    ]


@pytest.mark.parametrize("length", [2000, 2900, 20_000])
def test_details_never_cost_the_caller_its_error(server, length):
    table = STRAY.replace("größe", "ö" * length)
    done = server.nsnt("train", "bad", "-", "--target", "y", stdin=table, code=3)
    assert '"12k" is not a number' in done.stderr


def test_python_names_keywords_and_its_advice_works(client):
    frame = pd.DataFrame({"größe": [*map(str, range(30)), "12k"], "y": [0.5, 1, 2] * 10 + [1]})
    with pytest.raises(nsnt.InputError) as failure:
        client.train("py", frame, "y", kind="cart")
    assert 'pass `categorical=["größe"]` if' in str(failure.value)
    assert 'list it with `read["missing_values"]` if' in str(failure.value)
    fix = failure.value.options[0]
    assert fix == nsnt.Option("options.categorical", "categorical", ["größe"])
    client.train("py", frame, "y", kind="cart", **{fix.keyword: fix.value})

    with pytest.raises(nsnt.InputError, match=r'or `network=\{"oblique_start": True\}`$'):
        client.train("py", frame, "y", oblique={"max_split_features": 2})


def test_notices_are_worded_for_each_caller(server, client):
    assert "pass --holdout to" in " ".join(server.nsnt("show", "m").stdout.split())
    printed = server.nsnt("show", "m", "--format", "json").json()["report"]
    assert "pass --holdout to" in printed["notices"][0]
    assert "pass `holdout` to" in client.show("m").report["notices"][0]
    assert '(pass `ignore=["größe"]` if' in client.show("m").report["warnings"][0]
    assert "pass options.holdout to" in web.answer(server, "/v1/models/m")["report"]["notices"][0]


def test_row_notes_are_worded_for_each_caller_and_cells_stay_as_they_are(server, client):
    cell = "read.missing_values"
    start = f'column "größe": "{cell}" is not a number (list it with '
    for command in ["predict", "explain"]:
        arguments = [command, "m", "-", "--skip-bad-rows", "--format", "json"]
        done = server.nsnt(*arguments, stdin=f"größe\n{cell}\n", code=9)
        assert start + "--missing if" in done.stderr
        assert start + "--missing if" in done.json()["error"]["message"]

    rows = [{"größe": cell}]
    keyword = start + '`read["missing_values"]` if'
    assert keyword in client.predict("m", rows, skip_bad_rows=True)["error"][0]
    assert keyword in client.explain("m", rows, skip_bad_rows=True)[0].error

    status, body = web.call(server, "/v1/models/m/predict", {"rows": rows})
    assert status == 400 and start + "read.missing_values if" in body["error"]
    assert [option["field"] for option in body["options"]] == ["read.missing_values"]
    skipping = {"rows": rows, "row_options": {"skip_bad_rows": True}}
    [note] = web.answer(server, "/v1/models/m/predict", skipping)["errors"]
    assert note["options"] == body["options"]
