"""The reader drops, merges and converts only what it can prove, and otherwise says what to pass."""

import datetime
import gzip
import random

import nsnt
import pandas as pd
import pytest
from harness import ROOT

CASES = ROOT / "tests/cases"


def case(name):
    return (CASES / f"{name}.csv").read_text()


def lines(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def train(server, table, target, *flags, code=0):
    command = ["train", "m", "-", "--target", target, "--kind", "cart", "--format", "json"]
    done = server.nsnt(*command, *flags, stdin=table, code=code)
    return done.stderr if code else done.json()


def predict(server, table, *flags, code=0):
    return server.nsnt("predict", "m", "-", *flags, stdin=table, code=code)


def features(trained):
    return {feature["name"]: feature for feature in trained["schema"]["features"]}


def beside_noise(name, cells):
    """A table of the column `name`, a column `z` and an unrelated target `y`."""
    chance = random.Random(0)
    return lines([name, "z", "y"], *([c, chance.randrange(9), chance.randrange(2)] for c in cells))


@pytest.mark.parametrize(
    ("table", "line"),
    [
        (case("lost-rows"), 3),
        ("name,income,debt\nAda,16,0.78\nCy,20,0.5\nBo Chan\n", 4),
        ("name,income,debt\nAda,16,0.78\n\nBo Chan\nCy,20,0.5\n", 4),
        ("name,income,debt\n#1,16,0.78\n#2\n#3,20,0.5\n", 3),
        ("name,income,debt\nAda,16,0.78\n,,\nCy,20,0.5\n", 3),
    ],
)
def test_a_damaged_row_is_an_error_with_its_line(server, table, line):
    train(server, case("good-bad"), "status")
    assert f"error: line {line} " in predict(server, table, code=3).stderr
    marked = predict(server, table, "--skip-bad-rows", code=9).csv_rows()
    assert len(marked) == len(table.replace("\n\n", "\n").splitlines()) - 1


def test_a_last_row_is_a_total_only_if_it_adds_up(server):
    train(server, case("good-bad"), "status")
    rows = "name,income,debt\nAda,16,0.25\nCy,20,0.5\n"
    assert len(predict(server, rows + "Sum,110,0.05\n").csv_rows()) == 3
    for total in ["Sum,36,0.75\n", "Total,36\n", "Total,,\n", "\nMade by hand\n,,\n"]:
        assert len(predict(server, rows + total).csv_rows()) == 2
    table = beside_noise("name", ["ann", "bob"] * 20) + "Sum,3,1\n"
    assert 'line 42 starts with "Sum" but does not add up' in train(server, table, "y", code=3)


def test_a_last_row_that_is_one_sum_by_chance_is_data(server):
    rows = [[n % 7, int(n % 8 == 0), n % 2] for n in range(40)]
    trained = train(server, lines(["a", "claims", "y"], *rows, [3, 5, 1]), "y")
    assert trained["report"]["training_rows"] == 41


def test_a_frame_loses_its_units_and_totals_as_a_file_does(server):
    rows = [["pq"[n % 2], n * 7 % 31, n % 5 + 0.5] for n in range(40)]
    total = ["Total", *(sum(row[column] for row in rows) for column in (1, 2))]
    with nsnt.Client(server.grpc) as client:
        clean, dirty = (
            client.train("m", pd.DataFrame(table, columns=["s", "a", "y"]), "y", kind="cart")
            for table in (rows, [["", "kg", "EUR"], *rows, total])
        )
    assert clean.schema == dirty.schema and dirty.report["training_rows"] == 40


def test_codes_that_resemble_booleans_stay_apart(server):
    table = case("flag-four-codes")
    assert features(train(server, table, "bad"))["revolving"]["categories"] == list("0NTY")
    assert "is not a number" in train(server, table, "bad", "--numeric", "revolving", code=3)
    three = lines(["x", "y"], *([n % 5, "TYN"[n % 3]] for n in range(30)))
    assert train(server, three, "y")["schema"]["classes"] == list("NTY")
    mixed = beside_noise("owner", ["Y", "N", "yes", "no", "1", "0"] * 5)
    assert len(features(train(server, mixed, "y"))["owner"]["categories"]) == 2


@pytest.mark.parametrize("name", ["zip", "area"])
def test_codes_with_leading_zeros_are_labels(server, name):
    trained = train(server, case("zip-codes").replace("zip", name), "rent", "--task", "regression")
    assert features(trained)[name]["categories"] == ["00501", "02134", "07030", "10027"]


def test_padded_counts_stay_numbers_or_are_asked_about(server):
    for cells in [[f"{n % 12 + 1:02}" for n in range(60)], [f"{n % 9 * 40:05}" for n in range(60)]]:
        assert features(train(server, beside_noise("n", cells), "y"))["n"]["type"] == "numeric"
    amounts = beside_noise("n", [f"{n * 37 % 60 * 301 + 450:06}" for n in range(60)])
    assert '--categorical "n" or --numeric "n"' in train(server, amounts, "y", code=3)
    assert features(train(server, amounts, "y", "--numeric", "n"))["n"]["min"] == 450


def test_a_column_has_one_unit(server):
    said = train(server, case("two-currencies"), "sold", code=3)
    assert 'line 3, column "price": "$80" is in another unit than the "¥"' in said
    rates = beside_noise("rate", ["5%", "0.06", "7%", "8"] * 5)
    assert 'line 5, column "rate": 8 has no % sign' in train(server, rates, "y", code=3)
    train(server, case("two-currencies").replace("¥", "US$"), "sold")
    assert "line 3" in predict(server, "price\n$80\n¥80\n", code=3).stderr


def test_a_short_year_in_the_future_needs_its_century(server):
    def days(*date):
        return (datetime.date(*date) - datetime.date(1970, 1, 1)).days

    table = case("birth-short-year")
    said = train(server, table, "cost", code=3)
    assert "could be in 1945 or in 2045 (pass --century-start" in said
    born = features(train(server, table, "cost", "--century-start", 1930))["born"]
    assert (born["min"], born["max"]) == (days(1945, 3, 15), days(1999, 3, 15))
    assert "--century-start" in predict(server, "born\n15-Mar-60\n", code=3).stderr
    with nsnt.Client(server.grpc) as client:
        frame = {"born": ["15-Mar-60", "1960-03-15"]}
        short, full = client.predict("m", frame, read={"century_start": 1930})["prediction"]
    assert short == full
    assert "must be a year" in train(server, table, "cost", "--century-start", 19, code=3)


def test_a_month_with_a_short_year_is_a_date(server):
    assert features(train(server, case("month-short-year"), "late"))["issued"]["type"] == "date"
    [row] = predict(server, case("month-short-year-new")).csv_rows()
    assert float(row["p_yes"]) > 0.9


def test_an_id_is_one_group_with_or_without_its_zeros(server):
    division = train(server, case("group-zeros"), "y", "--group", "patient")["report"]["division"]
    assert division["training_groups"] + division["held_out_groups"] == 50


def test_an_identifier_is_told_from_a_measure_of_the_customer(server):
    trained = train(server, case("identifier-names"), "bad")
    assert list(features(trained)) == ["months_as_customer"]
    assert not any("months_as_customer" in text for text in trained["report"]["warnings"])
    paid = beside_noise("amount_paid", random.Random(0).sample(range(10_000, 99_999), 60))
    assert "amount_paid" in features(train(server, paid, "y"))


@pytest.mark.parametrize(
    "cells",
    [
        range(1, 101),
        range(5000, 0, -50),
        sorted(random.Random(0).sample(range(700, 1000), 100)),
        ["" if n % 9 == 0 else n for n in range(100)],
        sorted(random.Random(0).sample(range(10**8, 10**9), 100)),
    ],
)
def test_a_row_counter_is_left_out_whatever_its_name_or_gaps(server, cells):
    table = beside_noise("zeile", cells)
    assert list(features(train(server, table, "y"))) == ["z"]
    assert "zeile" in features(train(server, table, "y", "--numeric", "zeile"))


def test_a_measure_that_the_table_is_sorted_by_is_kept(server):
    incomes = sorted(random.Random(0).sample(range(20_000, 150_000), 100))
    assert "income" in features(train(server, beside_noise("income", incomes), "y"))


@pytest.mark.parametrize("gap", ["", "0"])
def test_a_column_that_only_one_outcome_fills_gives_the_target_away(server, gap):
    table = case("leak-by-gap")
    if gap:
        table = table.replace(",,", ",0,").replace("-", "")
    warnings = train(server, table, "bad")["report"]["warnings"]
    assert any('"charged_off_on" gives the target away' in text for text in warnings)


def test_missing_adds_to_the_usual_words_unless_one_is_empty(server):
    table = beside_noise("country", ["NA", "ZA", "-9", "BW"] * 10)

    def labels(*flags):
        return features(train(server, table, "y", *flags))["country"]["categories"]

    assert labels("--missing", "-9") == ["BW", "ZA"]
    assert labels("--missing", "-9", "--missing", "") == ["BW", "NA", "ZA"]
    assert '(pass --missing "" if it is a label)' in str(
        train(server, table, "y")["report"]["notices"]
    )
    frame = pd.DataFrame({"country": ["NA", "ZA", "-9", "BW"] * 10, "y": [0, 1] * 20})
    with nsnt.Client(server.grpc) as client:
        model = client.train("m", frame, "y", kind="cart", read={"missing_values": ["-9"]})
    assert model.schema["features"][0]["categories"] == ["BW", "NA", "ZA"]


def test_joined_gzip_files_are_read_whole_from_a_pipe(server):
    train(server, case("good-bad"), "status")
    parts = [b"income,debt\n", b"16,0.5\n" * 50_000, b"90,0.1\n"]
    assert len(predict(server, b"".join(map(gzip.compress, parts))).csv_rows()) == 50_001
