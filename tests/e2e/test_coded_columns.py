"""Codes with a dictionary mean just what the texts do, in requests and in replies."""

import json
import random

import pytest
from serving import Caller, Code, refused
from web import train_on_loans

# Labels, other spellings, gaps, strangers, and numbers both good and bad.
TEXTS = {
    "region": ["north", "south", " South", "", "NA", "moon"],
    "age": ["41", "29.5", "", "old", "1,200"],
}


@pytest.fixture(scope="module")
def caller(api, server, loans):
    train_on_loans(server, loans, "risk", "defaulted", "--kind=scorecard")
    return Caller(api, server.channel)


def both_forms(texts, rows):
    chance, plain, coded = random.Random(0), [], []
    for name, dictionary in texts.items():
        codes = chance.choices(range(len(dictionary)), k=rows)
        plain.append({"name": name, "texts": [dictionary[code] for code in codes]})
        coded.append({"name": name, "codes": codes, "dictionary": [*dictionary, "unused"]})
    numbers = [
        {"name": name, "numbers": [chance.random() * scale for _ in range(rows)]}
        for name, scale in {"income": 90_000, "debt_ratio": 1, "offer": 1}.items()
    ]
    return {"columns": plain + numbers}, {"columns": coded + numbers}


@pytest.mark.parametrize("strict", [False, True])
def test_answers_warnings_and_errors_are_the_same(api, caller, strict):
    options = {"skip_bad_rows": True, "strict": strict, "keep": ["region"], "id_column": "age"}
    plain, coded = (
        caller.Predict(api.PredictRequest(model="risk", data=data, row_options=options, reasons=2))
        for data in both_forms(TEXTS, 300)
    )
    assert plain.SerializeToString() == coded.SerializeToString()
    assert plain.predictions.errors and plain.predictions.warnings


def test_training_gives_the_same_model(caller):
    options = {"target": "income", "kind": "MODEL_KIND_CART"}
    plain, coded = (
        caller.train("m", data=data, options=options)
        for data in both_forms({"region": TEXTS["region"]}, 300)
    )
    assert plain.hash == coded.hash


def test_a_coded_reply_of_several_steps_holds_the_plain_one(api, caller):
    data, _ = both_forms({"region": ["north", "south"], "age": ["41"] * 999 + ["old"]}, 30_000)
    request = {"model": "risk", "data": data, "row_options": {"skip_bad_rows": True}, "reasons": 3}
    plain, coded = (
        caller.Predict(api.PredictRequest(**request, coded=coded)).predictions
        for coded in [False, True]
    )
    pairs = zip([plain.prediction, *plain.reasons], [coded.prediction, *coded.reasons], strict=True)
    for texts, codes in pairs:
        assert [codes.dictionary[code] for code in codes.codes] == texts.texts and not codes.texts
    assert coded.prediction.dictionary == ["no", "yes", ""] and "" in plain.prediction.texts


def test_the_decision_log_holds_the_texts_of_a_coded_reply(
    api, caller, server, start_server, tmp_path
):
    logging = start_server("--decisions", tmp_path, store=server.store)
    _, data = both_forms({"region": ["north", "moon"], "age": ["41"]}, 20)
    for coded in [False, True]:
        request = api.PredictRequest(model="risk", data=data, reasons=2, coded=coded)
        api.stub(logging).Predict(request)
    lines = logging.nsnt("decisions", "risk", "--format=json").stdout.splitlines()
    records = [json.loads(line) | {"id": None, "time": None} for line in lines]
    assert records[:20] == records[20:] and any(record["reasons"] for record in records)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ({"codes": [0, 2], "dictionary": ["a", "b"]}, "the code 2, but its dictionary has only 2"),
        ({"codes": [0, 0]}, "has only 0 texts"),
        ({"codes": [0], "texts": ["a"], "dictionary": ["a"]}, "as well as codes"),
        ({"numbers": [0, 0], "dictionary": ["a"]}, "as well as codes or a dictionary"),
    ],
)
def test_a_malformed_column_is_refused(api, caller, column, words):
    with refused(Code.INVALID_ARGUMENT, words):
        data = {"columns": [{"name": "region"} | column]}
        caller.Predict(api.PredictRequest(model="risk", data=data))
