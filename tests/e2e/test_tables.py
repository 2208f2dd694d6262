"""Tables as people save them, through the command: each flag reaches the reader."""

import datetime

import pytest

CITIES = ["Köln", "Graz", "Genève"]
ROWS = [
    (
        1000 + 250 * (row * 7 % 31),
        datetime.date(2024, 1 + row % 12, 1 + row * 5 % 11),
        CITIES[row % 3] if row % 10 else None,
        "high" if (row * 7 % 31 > 15) ^ (row % 12 > 8) else "low",
    )
    for row in range(120)
]


def table(delimiter=",", number=str, date=str, gap="", header=True, end="\n"):
    rows = [[number(amount), date(day), city or gap, y] for amount, day, city, y in ROWS]
    names = [["amount", "opened", "city", "y"]] if header else []
    return "".join(delimiter.join(cells) + end for cells in names + rows)


def european(**form):
    return table(
        number=lambda n: f"{n:_}".replace("_", "."), date=lambda d: f"{d:%d.%m.%Y}", **form
    )


def train_and_predict(server, content, *flags, target="y"):
    train = ["train", "m", "-", "--target", target, "--kind", "cart", "--format", "json", *flags]
    trained = server.nsnt(*train, stdin=content).json()
    rules = [rule["text"] for rule in server.nsnt("rules", "m", "--format", "json").json_lines()]
    model = (trained["schema"], rules, trained["model"]["hash"])
    return model, server.nsnt("predict", "m", "-", *flags, stdin=content).stdout


@pytest.fixture(scope="module")
def clean(server):
    return train_and_predict(server, table())


def test_an_excel_export_gives_the_clean_model(server, clean):
    rows = table(";", lambda n: f'"{n:_},00 €"'.replace("_", "."), gap="#N/A", end=";;\r\n")
    assert train_and_predict(server, f"\ufeffsep=;\r\nLoans;;;;;\r\n;;;;;\r\n{rows}") == clean


def test_each_message_names_the_flag_that_settles_it(server):
    content = european(delimiter="~", gap="-").encode("utf-16")
    flags = ["--missing", "-"]
    clean = train_and_predict(server, table(), *flags)  # The model stores the code.
    remedies = {
        "--encoding": "UTF-16",
        "--delimiter": "~",
        "--decimal": ",",
        "--date-order": "day-first",
    }
    for flag, value in remedies.items():
        refused = server.nsnt("train", "m", "-", "--target", "y", *flags, stdin=content, code=3)
        assert flag in refused.stderr
        flags += [flag, value]
    assert train_and_predict(server, content, *flags) == clean


def test_a_table_without_a_header_predicts_the_same(server, clean):
    _, predictions = train_and_predict(server, table(header=False), "--no-header", target="column4")
    assert predictions == clean[1]


def test_exact_labels_keeps_letter_case_apart(server):
    content = "gene,y\n" + "AA,1\nAa,2\naa,3\n" * 20
    flags = ["--target", "y", "--task", "regression", "--kind", "cart", "--exact-labels"]
    server.nsnt("train", "genes", "-", *flags, stdin=content)
    rows = server.nsnt("predict", "genes", "-", stdin="gene\naa\nAA\nAa\n").csv_rows()
    assert [float(row["prediction"]) for row in rows] == pytest.approx([3, 1, 2])
