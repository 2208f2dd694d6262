"""Files that are more than a clean table give the clean table's model, and say what was done."""

import gzip
import io
import random
import subprocess
import zipfile

import pytest
from harness import BIN, PATIENCE_SECONDS, environment

HEADER = ["site", "staff", "area", "sales"]


def shop(chance):
    staff, area = chance.randint(2, 30), round(chance.uniform(20, 90), 1)
    site = chance.choice(["pier", "park", "mall"])
    return [site, staff, area, round(8 * staff + area + chance.gauss(0, 5), 1)]


ROWS = [shop(random.Random(seed)) for seed in range(120)]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def sums(label, rows):
    return [label, *(round(sum(row[column] for row in rows), 1) for column in (1, 2, 3))]


def with_area(marks):
    """The table with `marks`, in turn, as the area of every tenth row."""
    rows = [list(row) for row in ROWS]
    for index, row in enumerate(rows[3::10]):
        row[2] = marks[index % len(marks)]
    return lines([HEADER, *rows])


CLEAN = lines([HEADER, *ROWS])


def train(server, content, *flags, target="sales", kind="cart"):
    command = ["train", "m", "-", "--target", target, "--kind", kind, "--format", "json"]
    return server.nsnt(*command, *flags, stdin=content).json()


def refusal(server, content, *flags, target="sales"):
    command = ["train", "m", "-", "--target", target, "--kind", "cart"]
    return server.nsnt(*command, *flags, stdin=content, code=3).stderr


def predict(server, content, *flags):
    rows = server.nsnt("predict", "m", "-", *flags, stdin=content).csv_rows()
    return [row["prediction"] for row in rows]


def notices(trained):
    return "\n".join(trained["report"]["notices"])


@pytest.fixture(scope="module")
def clean(server):
    return train(server, CLEAN)["model"]["hash"], predict(server, CLEAN)


NOT_DATA = {
    "totals": (CLEAN + lines([sums("Total", ROWS)]), 122),
    "footer": (CLEAN + "\n\nExported by the sales desk\n", 124),
    "footer with a comma": (CLEAN + "\nSource: sales desk, 2024\n", 123),
    "padded footer": (CLEAN + ",,,\nExported by the sales desk,,,\n", 123),
    "totals and a footer": (CLEAN + lines([sums("GRAND TOTAL:", ROWS)]) + "(120 rows)\n", 123),
    "comment": (lines([HEADER, *ROWS[:50], ["# second shift", " late"], *ROWS[50:]]), 52),
    "joined files": (lines([HEADER, *ROWS[:50], HEADER, *ROWS[50:]]), 52),
    "ruler": (lines([HEADER, ["----"] * 4, *ROWS]), 2),
    "code fence": (f"```csv\n{CLEAN}```\n", 123),
}


@pytest.mark.parametrize(("content", "line"), NOT_DATA.values(), ids=NOT_DATA)
def test_a_line_that_is_not_data_is_skipped_with_a_notice(server, clean, content, line):
    trained = train(server, content)
    assert f"skipped line {line} " in notices(trained)
    assert (trained["model"]["hash"], predict(server, content)) == clean
    for command in ["predict", "explain"]:
        assert "notice: skipped line" in server.nsnt(command, "m", "-", stdin=content).stderr
    scores = [server.nsnt("evaluate", "m", "-", stdin=text).stdout for text in (content, CLEAN)]
    assert scores[0] == scores[1]


SUMS_AND_UNITS = {
    "unnamed sums": [*ROWS, sums("", ROWS)],
    "another language": [*ROWS, sums("Итого", ROWS)],
    "subtotals": [*ROWS[:60], sums("Subtotal", ROWS[:60])]
    + [*ROWS[60:], sums("Subtotal", ROWS[60:]), sums("Total", ROWS)],
    "units": [["", "people", "m2", "EUR"], *ROWS],
}


@pytest.mark.parametrize("rows", SUMS_AND_UNITS.values(), ids=SUMS_AND_UNITS)
def test_training_finds_sums_and_units_by_their_values(server, clean, rows):
    trained = train(server, lines([HEADER, *rows]))
    assert trained["model"]["hash"] == clean[0] and "skipped line" in notices(trained)


def test_a_label_called_total_is_data_and_a_damaged_row_is_no_note(server):
    content = lines([HEADER, *ROWS, ["Total", 3, 40, 70], ["Total", 4, 50, 80]])
    assert "skipped" not in notices(train(server, content))
    assert len(predict(server, CLEAN + "Total,3,40,70\n")) == 121
    for damaged in ["pier", "pier,8", "pier;8;25.0;92.6", '"new pier,8,25.0,92.6"']:
        assert "line 122 has" in refusal(server, f"{CLEAN}{damaged}\n")


LAYOUTS = {
    "equal twins": (lines([*row, row[1]] for row in [HEADER, *ROWS]), []),
    "row names": (lines([HEADER, *([n + 1, *row] for n, row in enumerate(ROWS))], "\t"), []),
    "aligned": (
        "".join(f"  {a:6} {b:>6}\t{c:>7} {d:>8} \n" for a, b, c, d in [HEADER, *ROWS]),
        ["--delimiter", "whitespace"],
    ),
    "gzip": (gzip.compress(CLEAN.encode()), []),
}


@pytest.mark.parametrize(("content", "flags"), LAYOUTS.values(), ids=LAYOUTS)
def test_another_layout_gives_the_clean_model(server, clean, content, flags):
    assert (
        train(server, content, *flags)["model"]["hash"],
        predict(server, content, *flags),
    ) == clean


def test_aligned_columns_are_offered_their_flag(server):
    content = lines((row[1:] for row in ROWS), "   ")
    assert "--delimiter whitespace" in refusal(server, content, "--no-header", target="column3")


def test_unequal_twins_are_refused_unless_ignored(server):
    content = lines([[*HEADER, "staff"], *([*row, 7] for row in ROWS)])
    assert '--ignore "staff"' in refusal(server, content)
    features = train(server, content, "--ignore", "staff")["schema"]["features"]
    assert [feature["name"] for feature in features] == ["site", "area"]
    assert len(predict(server, content)) == 120


def test_a_quote_inside_an_unquoted_cell_is_text(server):
    site = train(server, CLEAN.replace("mall", 'aisle 32" wide'))["schema"]["features"][0]
    assert site["categories"] == ['aisle 32" wide', "park", "pier"]


def test_a_gzip_file_is_read_whole_or_not_at_all(server, clean, tmp_path):
    path = tmp_path / "shops.csv.gz"
    command = ["train", "m", path, "--target", "sales", "--kind", "cart", "--format", "json"]
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert server.nsnt(*command).json()["model"]["hash"] == clean[0]
    path.write_bytes(path.read_bytes()[:-20])
    assert "cut short" in server.nsnt(*command, code=3).stderr


def test_a_row_in_an_open_pipe_is_answered(server):
    train(server, CLEAN)
    command = [BIN / "nsnt", "predict", "m", "-", "--server", server.grpc]
    command += ["--timeout", str(PATIENCE_SECONDS)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, env=environment(), bufsize=0) as process:
        process.stdin.write(lines([HEADER, ROWS[0]]).encode())
        assert process.stdout.readline() == b"prediction\n" and float(process.stdout.readline()) > 0


def test_a_file_of_another_format_is_called_that(server):
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    for content in [workbook.getvalue(), b'PAR1\x15\x04\x15"\n\x15\xc0\x01']:
        assert "Parquet and archives must be saved as CSV" in refusal(server, content)
        said = server.nsnt("import", "m", "-", stdin=content, code=3).stderr
        assert "not an nsnt model file" in said and "checksum" not in said


@pytest.mark.parametrize("flags", [[], ["--missing", "."]])
def test_marks_of_gaps_among_numbers_are_gaps(server, flags):
    blank = train(server, with_area([""]))["size"], predict(server, with_area([""]))
    content = with_area([".", "NA", "#DIV/0!", r"\N", "None", "..", ":"])
    trained = train(server, content, *flags)
    assert 'column "area": read marks such as' in notices(trained)
    assert (trained["size"], predict(server, content)) == blank
    labels = train(server, content.replace("mall", "None"))["schema"]["features"][0]["categories"]
    assert labels == ["None", "park", "pier"]


def test_a_model_keeps_the_missing_codes_of_each_column(server):
    def table(gap):
        rows = with_area([gap]).splitlines()
        return "".join(f"{row},{-(n % 12) if n else 'bonus'}\n" for n, row in enumerate(rows))

    train(server, table(""))
    expected = predict(server, table(""))
    trained = train(server, table("-9.0"), "--missing-in", "area=-9")
    features = {feature["name"]: feature for feature in trained["schema"]["features"]}
    assert (features["area"]["missing_rows"], features["bonus"]["missing_rows"]) == (12, 0)
    assert 'column "area" has a missing code, such as "-9.0", in 12 rows' in notices(trained)

    export = ["export", "m", "--format", "model", "--output", server.store.parent / "m.nsnt"]
    server.nsnt(*export)
    server.nsnt("import", "m", export[-1])
    assert predict(server, table("-9")) == expected

    warnings = " ".join(train(server, table("-9"), "--missing", "-9")["report"]["warnings"])
    assert '"bonus" has values on both sides' in warnings and '"area" has values' not in warnings
    assert "--missing-in" in refusal(server, CLEAN, "--missing-in", "arae=-9")


def test_a_code_for_every_column_is_kept_for_the_target_too(server):
    content = with_area([-9]) + "pier,3,40,-9\n"
    train(server, content, "--missing", "-9")
    row = server.nsnt("explain", "m", "-", "--format", "json", stdin="site,staff,area\npier,3,-9\n")
    assert "-9" not in [str(part["input"]) for part in row.json()["contributions"]]
    scores = server.nsnt("evaluate", "m", "-", "--format", "json", stdin=content).json()["scores"]
    assert scores["rows"] == 120


@pytest.mark.parametrize("flags", [[], ["--exact-labels"]])
@pytest.mark.parametrize("pair", [("4.1", "4.10"), ("1000", "1E3"), ("7", "7.0"), ("AA", "Aa")])
def test_labels_that_mean_different_things_stay_apart(server, pair, flags):
    codes = [*pair, "K2", "K3", "L7"]
    content = "code,fate\n" + lines([[c, "scrap" if c == pair[1] else "keep"] for c in codes] * 20)
    trained = train(server, content, *flags, target="fate")
    assert trained["schema"]["features"][0]["categories"] == sorted(codes)
    assert predict(server, lines([["code"], [pair[0]], [pair[1]]])) == ["keep", "scrap"]


@pytest.mark.parametrize(
    ("form", "first"),
    [("{y}-{m:02}", "2021-01"), ("{name}-{y}", "Jan-2021"), ("01{name}{y}", "01JAN2021")]
    + [("{m:02}/{y}", "2021M01"), ("01{name}{y}:00:00:00", "2021Q1")],
)
def test_months_are_dates(server, form, first):
    names = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
    months = [form.format(y=2021 + n // 12, m=n % 12 + 1, name=names[n % 12]) for n in range(25)]
    content = "when,y\n" + lines([[month, 10.5 * n] for n, month in enumerate(months[:24])] * 5)
    [when] = train(server, content, target="y")["schema"]["features"]
    assert (when["type"], when["min"], when["max"]) == ("date", 18628, 19327)
    asked = lines([["when"], [months[0]], [first], [months[23]], [months[24]]])
    answers = predict(server, asked, "--strict")
    assert answers[0] == answers[1] != answers[2] == answers[3]


def test_seasons_that_resemble_months_stay_labels(server):
    content = "when,y\n" + lines([[f"20{n:02}-{n + 1:02}", n + 0.5] for n in range(14)] * 5)
    assert train(server, content, target="y")["schema"]["features"][0]["type"] == "categorical"


@pytest.mark.parametrize("different", [120, 90])
def test_a_column_of_mixed_references_is_left_out(server, clean, different):
    refs = [f"{'' if n % 4 else 'Q/'}{1000 + 37 * n}" for n in range(different)] * 2
    content = lines(
        [[*HEADER, "ref"], *([*row, ref] for row, ref in zip(ROWS, refs, strict=False))]
    )
    trained = train(server, content)
    assert trained["model"]["hash"] == clean[0]
    assert 'column "ref", which looks like an identifier' in notices(trained)


def test_a_stray_word_among_numbers_is_offered_ignore(server):
    assert '--ignore "area"' in refusal(server, with_area(["large"]))


@pytest.mark.parametrize("flags", [[], ["--exact"]])
def test_an_amount_that_never_was_negative_is_not_predicted_so(server, flags):
    chance = random.Random(0)
    points = [(chance.randrange(100) / 10, chance.randrange(100) / 10) for _ in range(150)]
    content = "u,v,claim\n" + lines([u, v, round(30 * max(0, v - u - 3), 2)] for u, v in points)
    train(server, content, "--epochs", 5, *flags, target="claim", kind="neural-tree")
    assert min(map(float, predict(server, content))) >= 0


def test_a_trial_measures_its_effect_on_the_positive_class(server):
    rows = [
        [n % 7, n % 2, "bought" if n // 2 % 10 < 3 + 4 * (n % 2) else "left"] for n in range(200)
    ]
    content = "x,mailed,outcome\n" + lines(rows)
    flags = ["--treatment", "mailed", "--max-leaves", 1, "--no-honest", "--holdout", 0]
    for label, effect in [("bought", 0.4), ("left", -0.4)]:
        chosen = [*flags, "--positive-class", label]
        assert f'is "{label}"' in notices(
            train(server, content, *chosen, target="outcome", kind="causal")
        )
        assert float(predict(server, "x\n1\n")[0]) == pytest.approx(effect)
        assert f"outcome = {label}" in " ".join(
            server.nsnt("explain", "m", "-", stdin="x\n1\n").stdout.split()
        )
