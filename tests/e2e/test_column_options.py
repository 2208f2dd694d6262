"""--teacher, with scikit-learn's boosting as the teacher, and the binding of per-column options."""

import nsnt
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

FEATURES = ["age", "income", "debt_ratio"]
QUICK = {"network": {"epochs": 20}}
KINDS = [{"kind": "cart"}, {"kind": "oblique"}, QUICK, {"exact": True} | QUICK]

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


@pytest.fixture(scope="module")
def frame(loans):
    return pd.read_csv(loans).dropna(subset=FEATURES)


def taught(frame, target, predictions):
    """A training and a validation table, whose column `guess` is the teacher."""
    table = frame[[*FEATURES, target]].assign(guess=predictions)
    return table[:280], table[280:]


def boosted(kind, frame, target):
    teacher = kind(n_estimators=40, max_depth=2, random_state=0)
    return teacher.fit(frame[FEATURES][:280], frame[target][:280])


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_probabilities_are_learned_and_reported(client, frame, kind):
    teacher = boosted(GradientBoostingClassifier, frame, "defaulted")
    train, check = taught(frame, "defaulted", teacher.predict_proba(frame[FEATURES])[:, 1])
    model = client.train("p", train, "defaulted", teacher="guess", validation=check, **kind)
    assert model.features == FEATURES
    answers = client.predict(model, check[FEATURES])
    agreement, truth = model.report["teacher_agreement"], check.defaulted == "yes"
    assert agreement["r2"] == pytest.approx(r2_score(check.guess, answers.p_yes))
    assert agreement["r2"] > 0.85
    assert agreement["same_class"] == pytest.approx(
        accuracy_score(check.guess >= 0.5, answers.prediction == "yes")
    )
    assert agreement["teacher_scores"]["roc_auc"] == pytest.approx(
        roc_auc_score(truth, check.guess)
    )
    assert model.report["scores"]["roc_auc"] == pytest.approx(roc_auc_score(truth, answers.p_yes))
    why = client.explain(model, check[:1])[0]
    assert why.probabilities["yes"] == answers.p_yes.iloc[0]


@pytest.mark.parametrize(
    ("target", "kind"), [("rate", GradientBoostingRegressor), ("grade", GradientBoostingClassifier)]
)
def test_numbers_and_labels_take_the_targets_place(client, frame, target, kind):
    train, check = taught(frame, target, boosted(kind, frame, target).predict(frame[FEATURES]))
    options = {"kind": "cart"} | ({"class_weights": {"B": 3}} if target == "grade" else {})
    model = client.train("t", train, target, teacher="guess", validation=check, **options)
    direct = client.train("d", train, "guess", ignore=[target], validation=check, **options)
    answers = client.predict(model, check)
    pd.testing.assert_frame_equal(answers, client.predict(direct, check))
    score, agreed, oracle = {
        "rate": ("r2", "r2", r2_score),
        "grade": ("accuracy", "same_class", accuracy_score),
    }[target]
    agreement = model.report["teacher_agreement"]
    assert agreement[agreed] == pytest.approx(oracle(check.guess, answers.prediction))
    assert agreement["teacher_scores"][score] == pytest.approx(oracle(check[target], check.guess))
    assert agreement["teacher_scores"]["log_loss"] is None
    assert model.report["scores"][score] == pytest.approx(oracle(check[target], answers.prediction))


@pytest.mark.parametrize("kind", [{"kind": "cart"}, QUICK], ids=str)
@pytest.mark.parametrize(
    ("options", "wanted"),
    [({}, 0.2), ({"positive_class": "no"}, 0.8), ({"class_weights": {"yes": 4}}, 0.5)],
)
def test_a_probability_is_of_the_positive_class_and_weighted(client, frame, kind, options, wanted):
    train, _ = taught(frame, "defaulted", 0.2)
    model = client.train("c", train, "defaulted", teacher="guess", **kind, **options)
    assert client.predict(model, train).p_yes.to_numpy() == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("guess", ["no", "certain"])
def test_a_teacher_may_be_certain_or_know_one_class(client, frame, guess):
    certain = np.clip((frame.debt_ratio - 0.4) * 5, 0, 1)
    train, _ = taught(frame, "defaulted", certain if guess == "certain" else guess)
    model = client.train("c", train, "defaulted", teacher="guess", **QUICK)
    assert model.report["teacher_agreement"]["same_class"] > 0.9


def test_the_command_prints_the_agreement(server, client, frame):
    train, _ = taught(frame, "defaulted", frame.debt_ratio)
    flags = ["--target", "defaulted", "--teacher", "guess", "--kind", "cart"]
    text = server.nsnt("train", "shown", "-", *flags, stdin=train.to_csv(index=False)).stdout
    words = " ".join(text.split("The teacher, on the same rows:")[1].split())
    agreement = client.show("shown").report["teacher_agreement"]
    assert f"agreement {agreement['r2']:.3f} " in words
    assert f"ROC AUC {agreement['teacher_scores']['roc_auc']:.3f} " in words


def test_a_negative_guess_gives_no_negative_amount(client, frame):
    train, _ = taught(frame, "rate", frame.rate - 8)
    model = client.train("n", train, "rate", teacher="guess", kind="cart")
    assert train.guess.min() < -3 and 0 <= client.predict(model, train).prediction.min() < 0.5


@pytest.mark.parametrize("where", ["training", "validation"])
@pytest.mark.parametrize(
    ("targets", "good", "bad", "wanted"),
    [
        (["a", "b"], "0.5", "", "--teacher needs a prediction for every row"),
        (["a", "b"], "0.5", "1.5", "only probabilities from 0 to 1, but this is 1.5"),
        (["a", "b"], "0.5", "high", '"high" is not a number'),
        (["a", "b"], "a", "c", "may hold only the target's classes"),
        (["a", "b", "c"], "a", "", "--teacher needs a prediction for every row"),
        (["1.5", "2", "3"], "2", "high", '"high" is not a number'),
    ],
)
def test_a_bad_guess_is_refused_with_its_line(server, tmp_path, where, targets, good, bad, wanted):
    table = "x,y,t\n" + "".join(f"{i},{targets[i % len(targets)]},{good}\n" for i in range(6))
    for name in ["training", "validation"]:
        last = f"7,{targets[0]},{bad}\n" if name == where else ""
        (tmp_path / name).write_text(table + "6,,\n" + last)
    train = "train m training --validation validation --target y --teacher t --kind cart"
    error = server.nsnt(*train.split(), cwd=tmp_path, code=3).stderr
    assert 'line 9, column "t": ' in error and wanted in error


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--teacher rate --kind causal --treatment offer", "--teacher is not for --kind causal"),
        ("--teacher defaulted", "cannot be given to --teacher as well as --target"),
        ("--monotone region=increase", 'but column "region" holds labels'),
        ("--monotone agee=increase", '--monotone must name a feature: there is no column "agee"'),
        ("--monotone age=increase --monotone AGE=decrease", '"age" in two spellings'),
        ("--monotone age=increase --exact", "--monotone cannot go with --exact"),
        ("--monotone age=increase --kind oblique", "--monotone is not for --kind oblique; use"),
        ("--monotone age=increase --recipe paper", "--monotone cannot go with --recipe paper"),
        ("--reason-code defaulted=X", "--reason-code must name a feature"),
        ("--reason-code age=", '--reason-code for "age" is empty'),
    ],
)
def test_a_column_option_that_cannot_hold_is_refused(server, loans, flags, wanted):
    train = ["train", "m", loans, "--target", "defaulted", *flags.split()]
    assert wanted in server.nsnt(*train, code=3).stderr


def test_monotone_refuses_more_than_two_classes(server, loans):
    train = ["train", "m", loans, "--target", "grade", "--monotone", "age=increase"]
    assert 'two classes, but "grade" has 3' in server.nsnt(*train, code=3).stderr


def test_the_command_and_python_give_the_same_maps(server, client, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("a=b,-x y,empty,z,y\n" + "".join(f"{i % 5},1,,2,{i / 2}\n" for i in range(30)))
    flags = ["--reason-code", "a=b=c", "--reason-code", "z=9", "--ignore", "z", "--kind", "cart"]
    flags += ["--monotone=-x y=decrease", "--monotone", "empty=increase"]
    told = server.nsnt("train", "odd", path, "--target", "y", *flags).stderr
    assert '--monotone has no effect on column "empty"' in told
    assert '--reason-code has no effect on column "z"' in told

    monotone = {"-x y": "decrease", "empty": "increase"}
    maps = {"monotone": monotone, "reason_codes": {"a=b": "c", "z": 9}}
    model = client.train("same", path, "y", kind="cart", ignore=["z"], **maps)
    assert model.options == client.show("odd").options
    assert model.options["monotone"] == monotone
    assert model.options["reason_codes"] == {"a=b": "c", "z": "9"}
    with pytest.raises(nsnt.InputError, match="monotone must be one of increase, decrease"):
        client.train("same", path, "y", monotone={"z": "up"})
