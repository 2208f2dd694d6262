"""The Python client against a running server, with the command and scikit-learn as oracles."""

import inspect
import io
import pickle
import shutil
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import nsnt
import numpy as np
import pandas as pd
import pytest
from harness import ROOT, run, tool
from nsnt.sklearn import EXPECTED_FAILED_CHECKS, NsntClassifier, NsntRegressor
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

PACKAGE = ROOT / "client/python"
CART = {"kind": "cart", "max_leaves": 8}

# Small tables draw warnings of thin rules.
pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


@pytest.fixture(scope="module")
def frame(loans):
    table = pd.read_csv(loans, float_precision="round_trip").drop(columns=["rate", "grade"])
    return table.set_axis([f"loan {row}" for row in range(len(table))])


@pytest.fixture(scope="module")
def model(client, frame):
    return client.train("loans", frame, "defaulted", **CART)


def test_the_packaged_messages_are_current(tmp_path):
    run(PACKAGE / "update-api.sh", tmp_path / "api.binpb")
    current = (tmp_path / "api.binpb").read_bytes() == (PACKAGE / "nsnt/api.binpb").read_bytes()
    assert current, "a .proto file has changed: run client/python/update-api.sh"


def test_a_frame_gives_what_the_command_gives_for_its_file(server, client, loans, frame, model):
    from_file = client.train("file", loans, "defaulted", ignore=["rate", "grade"], **CART)
    assert from_file.schema == model.schema
    printed = io.StringIO(server.nsnt("predict", from_file, loans).stdout)
    expected = pd.read_csv(printed, float_precision="round_trip")
    predicted = client.predict(model, frame[frame.columns[::-1]])
    assert predicted.index.equals(frame.index)
    assert predicted.to_dict("list") == expected.to_dict("list")
    assert client.predict(model, loans).to_dict("list") == expected.to_dict("list")
    accuracy = (predicted.prediction == frame.defaulted).mean()
    assert client.evaluate(model, frame)["accuracy"] == pytest.approx(accuracy)


def test_a_row_may_be_a_series_a_dictionary_or_a_matrix(client, frame, model):
    expected = client.predict(model, frame.head(1)).to_dict("list")
    row = frame.iloc[0]
    for data in [row, row.to_dict(), [row.to_dict()], frame[model.features].to_numpy()[:1]]:
        assert client.predict("loans", data).to_dict("list") == expected
    assert client.predict(model, frame.head(0)).empty
    with pytest.raises(nsnt.InputError, match="has 2 columns"):
        client.predict(model, np.zeros((1, 2)))


def test_each_dtype_keeps_its_meaning(client):
    days = np.arange(60) * 7 % 60
    table = pd.DataFrame(
        {
            "when": pd.Timestamp("2024-01-01 01:00", tz="Europe/Paris")
            + pd.to_timedelta(days, "D"),
            "wait": pd.to_timedelta(days % 2 * 12, "h"),
            "code": pd.Categorical(np.where(days % 3, days % 3, np.nan)),
            "count": pd.array([None, *days[1:] % 5], "Int64"),
            "flag": days % 4 == 0,
            "country": np.where(days % 5, "NA", None),
        }
    )
    trained = client.train("dtypes", table, days % 7 / 2, holdout=0, **CART)
    features = {feature["name"]: feature for feature in trained.schema["features"]}
    assert (features["when"]["type"], features["when"]["min"]) == ("date", 19723)
    assert features["wait"]["max"] == 0.5
    assert (features["code"]["categories"], features["code"]["missing_rows"]) == (["1", "2"], 20)
    assert (features["count"]["max"], features["count"]["missing_rows"]) == (4, 1)
    assert features["flag"]["categories"] == ["False", "True"]
    assert (features["country"]["categories"], features["country"]["missing_rows"]) == (["NA"], 12)


def test_tables_larger_than_a_message_stream_both_ways(start_server):
    limited = start_server("--max-message-bytes", 4 << 20)
    x = np.random.default_rng(0).integers(0, 100, (300_000, 2))
    y = (x[:, 0] >= 50) + (x[:, 1] >= 50) * 2.5
    stages = []
    with nsnt.Client(limited.grpc) as client:
        trained = client.train("big", x, y, progress=lambda *news: stages.append(news), **CART)
        np.testing.assert_allclose(client.predict(trained, x).prediction, y, atol=1e-9)
        wordy = pd.DataFrame({"x0": x[:60, 0], "x1": x[:60, 1], "note": "n" * 100_000})
        np.testing.assert_allclose(client.predict(trained, wordy).prediction, y[:60], atol=1e-9)
    assert stages and all(stage and 0 <= fraction <= 1 for stage, fraction in stages)


def test_progress_is_drawn_on_request(client, frame, capsys):
    client.train("bar", frame, "defaulted", progress=True, **CART)
    assert "100% done" in capsys.readouterr().err


def test_bad_rows_and_unseen_labels_are_reported(client, frame, model):
    rows = frame.head(3).assign(age=[30, "old", 40], region=["moon", "north", "north"])
    with pytest.raises(nsnt.InputError, match='row 2, column "age"'):
        client.predict(model, rows)
    with pytest.warns(nsnt.NsntWarning, match="moon"):
        result = client.predict(model, rows, skip_bad_rows=True, keep=["age"], rule_ids=True)
    assert list(result.age) == ["30", "old", "40"]
    for column in ["prediction", "p_yes", "rule_id"]:
        assert list(result[column].isna()) == list(result.error.notna()) == [False, True, False]
    assert '"old"' in client.explain(model, rows, skip_bad_rows=True)[1].error


def test_failures_have_their_own_exceptions(client, start_server, frame):
    with pytest.raises(nsnt.NotFoundError, match="nobody"):
        client.predict("nobody", frame)
    for options, message in [
        ({"kind": "forest"}, "one of neural-tree, cart"),
        ({"max_leafs": 3}, "no option 'max_leafs'"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"weight": "size"}, 'no column "size"'),
    ]:
        with pytest.raises(nsnt.InputError, match=message):
            client.train("bad", frame, "defaulted", **options)
    with pytest.raises(FileNotFoundError):
        client.train("bad", "absent.csv", "defaulted")
    stopped = start_server()
    stopped.stop()
    with pytest.raises(nsnt.UnavailableError, match=stopped.grpc):
        nsnt.Client(stopped.grpc).models()


def test_a_failed_upload_stores_nothing(client, frame):
    class Unprintable:
        def __str__(self):
            time.sleep(0.1)  # Lets the training rows reach the server first.
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        client.train("half", frame, "defaulted", validation=frame.assign(age=Unprintable()), **CART)
    assert "half" not in set(client.models().name)


def test_versions_are_aliased_exported_and_deleted(client, frame, model):
    copy = client.import_model("copy", client.export(model, "model"))
    assert copy.hash == model.hash
    client.set_alias(copy, "live")
    assert client.models("copy").aliases.tolist() == [["live"]]
    with pytest.raises(nsnt.RefusedError):
        client.delete(copy)
    client.delete_alias("copy", "live")
    client.delete("copy", all_versions=True)
    assert "copy" not in set(client.models().name)


def test_a_model_is_never_answered_by_its_namesake_in_another_store(client, start_server, frame):
    features, flipped = frame.drop(columns="defaulted"), frame.defaulted[::-1]
    fitted = NsntClassifier(client, name="twin", **CART).fit(features, frame.defaulted)
    mine, elsewhere = fitted.model_, start_server()
    with nsnt.Client(elsewhere.grpc) as other:
        theirs = other.train("twin", features, flipped, **CART)
        assert str(theirs) == str(mine)
        for call in [
            lambda: other.predict(mine, frame),
            lambda: other.predict(mine, features.to_numpy()),
            lambda: other.evaluate(mine, frame),
            lambda: other.show(mine),
            lambda: other.rules(mine),
            lambda: other.export(mine, "sql"),
            lambda: other.train("child", frame, "defaulted", start_from=mine),
            lambda: other.set_alias(mine, "live"),
            lambda: other.delete(mine),
        ]:
            with pytest.raises(nsnt.RefusedError, match=f"twin@1 .* not {mine.hash[:12]}"):
                call()
        assert other.models()[["hash", "aliases"]].values.tolist() == [[theirs.hash, []]]

        copy = client.import_model("same", client.export(mine, "model"))
        other.import_model("same", client.export(mine, "model"))
        assert other.predict(copy, frame).equals(client.predict(mine, frame))


def test_a_new_version_is_ready_at_once_on_every_replica(start_server, frame):
    first = start_server()
    second = start_server(store=first.store)
    both = f"ipv4:{first.grpc},{second.grpc}"
    with nsnt.Client(both) as client, nsnt.Client(first.grpc) as a, nsnt.Client(second.grpc) as b:
        for version in range(1, 7):
            model = client.train("spread", frame, "defaulted", **CART)
            assert model.version == version
            assert client.import_model("copy", client.export(model, "model")).hash == model.hash
        for use in [
            lambda model: b.predict(model, frame),
            lambda model: b.explain(model, frame.head(1)),
            lambda model: b.evaluate(model, frame),
            lambda model: b.export(model, "svg"),
            b.rules,
        ]:
            assert len(use(a.train("spread", frame, "defaulted", **CART))) > 0
        with pytest.raises(nsnt.NotFoundError, match="no version 99"):
            b.show("spread@99")


def test_explanations_agree_with_predictions_and_rules(client, frame, model):
    rows = frame.head(20)
    wish = {"target_class": "no", "constraints": [{"feature": "age", "min": 18, "max": 90}]}
    explanations = client.explain(model, rows, counterfactual=wish)
    predicted = client.predict(model, rows, rule_ids=True)
    columns = ["prediction", "rule_id"]
    assert explanations.to_frame()[columns].to_dict() == predicted[columns].to_dict()
    scores = explanations.contributions().sum(axis="columns") + explanations[0].baseline
    np.testing.assert_allclose(scores, predicted.p_yes, atol=1e-12)
    rules = {rule.id: rule.text for rule in client.rules(model)}
    assert len(rules) == model.size["leaves"]
    assert all(rules[item.rule.id] == item.rule.text for item in explanations)
    assert all(item.counterfactual["prediction"] == "no" for item in explanations)


def test_a_drawn_explanation_keeps_names_as_text(client):
    name, label = "<script>alert(1)</script>", "<img src=x onerror=alert(2)>"
    table = pd.DataFrame({name: [label, "plain"] * 20, "y": ["<b>bad</b>", "good"] * 20})
    explanations = client.explain(client.train("markup", table, "y", **CART), table)
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(explanations._repr_html_())
    assert tags == {"div", "table", "tr", "td"}
    assert f"{name} = {label}" in texts


def test_estimators_work_in_pipelines_and_cross_validation(client, frame):
    features, target = frame.drop(columns="defaulted"), frame.defaulted
    classifier = NsntClassifier(client, **CART)
    assert cross_val_score(classifier, features, target, cv=3, scoring="roc_auc").min() > 0.75
    x = np.random.default_rng(1).normal(size=(150, 3))
    pipeline = make_pipeline(StandardScaler(), NsntRegressor(client, max_leaves=4))
    assert cross_val_score(pipeline, x, x[:, 0] - x[:, 1], cv=2).min() > 0.8


@pytest.mark.parametrize("labels", [[10, 2, -1], [1.0, 0.0], [True, False], ["a", "A", "NA"]])
def test_a_classifier_answers_in_the_labels_it_was_given(client, labels):
    codes = np.arange(60) % len(labels)
    x, y = np.column_stack([codes, np.full(60, np.nan)]), np.array(labels)[codes]
    fitted = pickle.loads(pickle.dumps(NsntClassifier(client, **CART).fit(x, y)))
    assert fitted.predict(x).tolist() == y.tolist()
    assert fitted.classes_[fitted.predict_proba(x).argmax(axis=1)].tolist() == y.tolist()
    assert not hasattr(clone(fitted), "model_")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [NsntClassifier, NsntRegressor])
def test_estimators_pass_the_checks_of_scikit_learn(client, kind):
    excused = {"expected_failed_checks": EXPECTED_FAILED_CHECKS}
    reads_tags = "expected_failed_checks" not in inspect.signature(check_estimator).parameters
    check_estimator(kind(client, kind="cart"), **{} if reads_tags else excused)


def test_a_search_tunes_directions_and_the_threshold(client, frame):
    features, target = frame[["debt_ratio", "age"]], frame.defaulted == "yes"
    directions = [{"debt_ratio": "decrease"}, {"debt_ratio": "increase"}]
    grid = {"monotone": directions, "threshold": [0.99, 0.5]}
    estimator = NsntClassifier(client, reason_codes={"age": "R1"}, missing_in=["age=20"], **CART)
    search = GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(features, target)
    model = search.best_estimator_.model_
    assert (model.monotone, model.decision["threshold"]) == (directions[1], 0.5)
    assert model.reason_codes == {"age": "R1"}
    assert model.schema["features"][1]["missing_codes"] == ["20"]


def test_importances_follow_the_columns_of_the_fit(client):
    x = np.random.default_rng(2).choice([-1.0, 1.0], (400, 3))
    table = pd.DataFrame({"flat": 1, "weak": x[:, 0], "noise": x[:, 1], " strong ": x[:, 2]})
    estimator = NsntRegressor(client, **CART)
    assert not hasattr(estimator, "feature_importances_")
    estimator.fit(table, x[:, 0] + 3 * x[:, 2])
    assert estimator.feature_importances_ == pytest.approx([0, 0.25, 0, 0.75], abs=0.03)


def test_an_estimator_binds_dictionaries_by_name(client, frame):
    features = frame[["age", "debt_ratio"]]
    fitted = NsntClassifier(client, **CART).fit(features.to_dict("list"), frame.defaulted)
    backwards = features[["debt_ratio", "age"]].to_dict("records")
    assert fitted.predict(backwards).tolist() == fitted.predict(features.to_numpy()).tolist()


def test_a_frame_whose_names_would_be_lost_is_refused(client, model):
    class Foreign:
        columns = ["age"]

        def __iter__(self):
            return iter([[30], [40]])

    with pytest.raises(nsnt.InputError, match="a Foreign would lose its column names"):
        client.predict(model, Foreign())


def test_sample_weights_reach_the_server(client):
    x, y, weights = np.zeros((40, 1)), np.tile([0, 4], 20), np.tile([3, 1], 20)
    fitted = NsntRegressor(client, **CART).fit(x, y, sample_weight=weights)
    assert fitted.predict(x[:1]) == pytest.approx([1])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_an_imported_tree_matches_on_every_row_even_at_its_thresholds(client, classes):
    random = np.random.default_rng(classes)
    x = random.normal(size=(400, 3)).round(2) * [1, 1e6, 1e-3]
    y = random.integers(classes, size=400) if classes else random.normal(size=400)
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    tree = kind(min_samples_leaf=2, random_state=0).fit(x, y)
    rows, paths = [x], tree.decision_path(x).toarray()
    for node in np.flatnonzero(tree.tree_.children_left >= 0):
        threshold = tree.tree_.threshold[node]
        near = np.nextafter(np.float32(threshold), np.float32([-np.inf, threshold, np.inf]))
        ties = (near[1:].astype(float) + near[:-1]) / 2
        values = np.array([threshold, *near, *ties])
        values = np.concatenate([values, *(np.nextafter(values, end) for end in (-np.inf, np.inf))])
        probes = np.tile(x[paths[:, node].argmax()], (len(values), 1))
        probes[:, tree.tree_.feature[node]] = values
        rows.append(probes)
    rows = np.concatenate(rows)
    result = client.predict(client.import_sklearn("outside", tree), rows, rule_ids=True)
    assert result.prediction.astype(y.dtype).tolist() == tree.predict(rows).tolist()
    leaves = set(zip(result.rule_id, tree.apply(rows), strict=True))
    assert len(leaves) == result.rule_id.nunique() == tree.get_n_leaves()
    if classes:
        np.testing.assert_allclose(result.filter(like="p_"), tree.predict_proba(rows))


def test_an_imported_tree_takes_the_booleans_of_get_dummies(server, client, frame):
    dummies = pd.get_dummies(frame[["debt_ratio", "region"]], dtype=bool).assign(unused=True)
    tree = DecisionTreeClassifier(max_leaf_nodes=24, random_state=0).fit(dummies, frame.defaulted)
    assert tree.feature_importances_[1:].sum() > 0
    imported = client.import_sklearn("dummies", tree, target="defaulted")
    expected = tree.predict(dummies).tolist()
    for rows in [dummies, dummies.to_numpy(), dummies.astype({"unused": "boolean"})]:
        assert client.predict(imported, rows).prediction.tolist() == expected
    printed = server.nsnt("predict", imported, "-", stdin=dummies.to_csv(index=False))
    assert [row["prediction"] for row in printed.csv_rows()] == expected
    grown = client.train(
        "regrown", dummies, frame.defaulted, start_from=imported, network={"epochs": 1}
    )
    assert (client.predict(grown, dummies).prediction == frame.defaulted).mean() > 0.6


def test_a_neural_tree_starts_from_an_imported_one(client, frame):
    features = frame[["age", "debt_ratio"]]
    with pytest.raises(nsnt.InputError, match="fitted"):
        client.import_sklearn("start", DecisionTreeClassifier())
    tree = DecisionTreeClassifier(max_leaf_nodes=4).fit(features, frame.defaulted)
    start = client.import_sklearn("start", tree, target="defaulted")
    grown = client.train("grown", frame, "defaulted", start_from=start)
    assert (grown.features, grown.size["leaves"], grown.exact) == (list(features), 4, False)


def test_mutual_tls_and_tokens(start_server, tmp_path, frame):
    cert, key, tokens = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "tokens"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=nsnt"
    run(*request.split(), "-addext", "subjectAltName=DNS:nsnt", "-out", cert, "-keyout", key)
    reader, admin = "r" * 32, "a" * 32
    tokens.write_text(f"read {reader}\nadmin {admin}\n")
    flags = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert, "--tokens", tokens]
    address = start_server(*flags).grpc
    trust = {"tls_ca": cert, "tls_server_name": "nsnt"}
    mutual = trust | {"client_cert": cert, "client_key": key}
    with nsnt.Client(address, token=admin, **mutual) as client:
        assert client.train("safe", frame, "defaulted", **CART).version == 1
        assert admin.encode() not in pickle.dumps(client)
    for settings, error in [
        (mutual | {"token": reader}, nsnt.AccessError),
        (mutual, nsnt.AccessError),
        (trust | {"token": admin}, nsnt.UnavailableError),
        ({"token": admin}, nsnt.UnavailableError),
    ]:
        with nsnt.Client(address, **settings) as client, pytest.raises(error):
            client.delete("safe@1")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_does_the_main_job(server, loans, tmp_path, source):
    """The wheel runs on this interpreter, and the git URL on the newer libraries of NSNT_TOOLS."""
    python = tool("python") if source == "git" else sys.executable
    checkout, site = tmp_path / "checkout", tmp_path / "site"
    shutil.copytree(PACKAGE, checkout / "client/python")
    pip, offline = [python, "-m", "pip"], ["--no-index", "--no-deps", "--no-build-isolation"]
    if source == "git":
        git = [tool("git"), "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@invalid"]
        for command in (["init"], ["add", "."], ["commit", "-m", "Add the client"]):
            run(*git, *command)
        package = f"git+{checkout.as_uri()}#subdirectory=client/python"
    else:
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, checkout / "client/python")
        (package,) = tmp_path.glob("nsnt-*.whl")
    run(*pip, "install", *offline, "--target", site, package)
    assert (site / "nsnt/py.typed").exists()
    job = Path(__file__).with_name("python_main_job.py")
    env = {"PYTHONPATH": site, "NSNT_SERVER": server.grpc}
    assert run(python, job, loans, env=env, cwd=tmp_path).stdout.startswith(str(site))
