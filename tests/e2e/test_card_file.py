"""A card leaves as a table, and comes back as it was edited."""

import contextlib
import json
import random

import nsnt
import numpy as np
import pandas as pd
import pytest
from card_evaluator import labels, scorer
from harness import run, tool
from revised_table import FEATURES, ODD_LABELS, TARGETS, customers, scores_of, train, written

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")
TABLE = customers(2500)
NEW = customers(60, seed=1).assign(job=lambda rows: rows.job.mask(rows.index % 9 == 0, "new"))


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as opened:
        yield opened


@pytest.fixture(scope="module")
def models(client):
    trained = {target: train(client, target, TABLE, steps=target == "claims") for target in TARGETS}
    rising = {"debt": "increase"}
    return trained | {"rising": train(client, "points", TABLE, "rising", monotone=rising)}


def check_against_the_table(client, model, card):
    score = scorer(card, model.schema, whole=bool(model.policy))
    rows = NEW[FEATURES].to_dict("records")
    wanted = pd.DataFrame(
        score({name: None if pd.isna(cell) else str(cell) for name, cell in row.items()})
        for row in rows
    )
    answers = client.predict(model, NEW)
    if model.policy:
        assert list(answers.score) == list(wanted[""])
    elif len(model.classes) > 2:
        odds = np.exp(wanted)
        for label in wanted:
            assert list(answers[f"p_{label}"]) == pytest.approx(
                list(odds[label] / odds.sum(axis=1))
            )
    else:
        sign = -1 if model.name == "good" else 1
        assert list(sign * scores_of(client, model, NEW)) == pytest.approx(
            list(wanted[""]), abs=1e-7
        )


@pytest.mark.parametrize("target", TARGETS)
def test_a_card_comes_back_as_the_same_model(client, models, target):
    model = models[target]
    check_against_the_table(client, model, client.card(model))
    for card in (client.card(model), client.export(model, "card")):
        again = client.revise(model, card=card, note="Read back")
        assert (again.hash, again.revision["changes"]) == (model.hash, [])


@pytest.mark.parametrize("language", [1031, 1033], ids=["read-as-german", "read-as-english"])
def test_a_card_survives_libreoffice_in_a_german_locale(client, models, tmp_path, language):
    program, cards = tool("soffice"), [tmp_path / f"{target}.csv" for target in TARGETS]
    for card in cards:
        card.write_bytes(client.export(models[card.stem], "card"))
    (tmp_path / "profile/user").mkdir(parents=True)
    (tmp_path / "profile/user/registrymodifications.xcu").write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
        '<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale">'
        "<value>de-DE</value></prop></item></oor:items>"
    )
    (tmp_path / "probe.csv").write_text('a,b,c\n=1/4,1.234,"0,5"\n')
    run(
        *[program, f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"],
        f"--infilter=CSV:44,34,76,1,,{language},false,true",  # It detects dates, too.
        *["--convert-to", "csv:Text - txt - csv (StarCalc):59,34,76,1"],
        *["--outdir", tmp_path / "saved", tmp_path / "probe.csv", *cards],
    )
    probe = (tmp_path / "saved/probe.csv").read_text().splitlines()[1].split(";")
    assert probe[:2] == ["0,25", "1234" if language == 1031 else "1,234"]
    for card in cards:
        model = models[card.stem]
        assert (
            client.revise(model, card=tmp_path / "saved" / card.name, note="x").hash == model.hash
        )


def edit(card, chance):
    """One change that a person might make, which need not leave a sound card."""
    card = card.reset_index(drop=True)
    index = chance.randrange(2, len(card))
    line = card.loc[index]
    action = chance.choice(["points", "points", "level", "level", "drop", "copy", "column", "rule"])
    if action == "points" and not pd.isna(line.points):
        card.loc[index, "points"] += chance.choice([-2, -1, 1, 0.25])
    elif action == "level" and line.kind in ("band", "knot"):
        level = {"debt": round(chance.random(), 2), "joined": f"2022-0{chance.randint(1, 9)}-15"}
        level = f"from {level.get(line.column, chance.randint(20, 60))}"
        card.loc[index, ["kind", "level"]] = [chance.choice(["band", "knot"]), level]
    elif action == "level" and line.kind == "group":
        label = chance.choice(ODD_LABELS)
        peers = (card.kind == "group") & (card.get("class", "") == line.get("class", ""))
        for peer in card.index[peers]:
            kept = [each for each in labels(card.level[peer]) if each != label]
            card.loc[peer, "level"] = f"{{{json.dumps(kept + [label] * (peer == index))[1:-1]}}}"
    elif action == "drop":
        card = card.drop(index)
    elif action == "copy":
        card = pd.concat([card, card.loc[[index]]])
    elif action == "column":
        card = card[(card.column != line.column) | (card.rule != "") | (card.index < 2)]
    elif action == "rule":
        rule, age = (
            chance.choice(list(card.rule[card.kind == "rule"]) or [""]),
            chance.randint(25, 60),
        )
        twin = card[(card.rule == rule) & (card.rule != "")].assign(rule=f"{rule}b")
        twin["points"] += 1
        sides = [(rule, f"below {age} or missing"), (f"{rule}b", f"from {age}")]
        when = pd.DataFrame(sides, columns=["rule", "level"]).assign(kind="when", column="=age")
        card = pd.concat([card, twin, when]).fillna({"class": "", "hold": False})
    return card


@pytest.mark.parametrize("target", ["good", "rising", "grade", "size", "cost"])
def test_a_randomly_edited_card_is_refused_or_gives_what_it_says(client, models, target):
    chance, model, outcomes = random.Random(0), models[target], []
    for _ in range(30):
        card = client.card(model)
        for _ in range(chance.randint(1, 2)):
            card = edit(card, chance)
        revised = None
        with contextlib.suppress(nsnt.InputError):
            revised = client.revise(model, card=card, note="A random edit")
        if revised:
            check_against_the_table(client, revised, card)
        outcomes.append(revised and revised.hash != model.hash)
    assert outcomes.count(True) >= 8 and outcomes.count(None) >= 2


# A file of version 1. Every later release must read it as this one does.
FIRST_VERSION = """\
kind;rule;column;level;points;hold;remark
format;;;nsnt card 1;;;
unit;;;log-odds of yes;;;
band;;debt;lowest;-1;;
knot;;debt;at 0,5;0,25;yes;Total
knot;;debt;at 1;1,250;;
code;;debt;code -7;2;;
gap;;debt;missing;0;;
;;;;;;
rule;young;;;0,5;;
when;young;=age;below 30 or missing;;;
weight;young;debt;;2;;
rule;old;;;-0,5;;
when;old;=age;from 30;;;
"""


def test_a_file_of_the_first_version_is_read(client, models):
    revised = client.revise(models["bad"], card=FIRST_VERSION.encode(), evidence=TABLE, note="x")
    rows = NEW[:4].assign(debt=[0.2, 0.75, -7, None], **{"=age": [20, 40, 29, 30]})
    assert list(scores_of(client, revised, rows)) == pytest.approx([-1.5, 0.25, 4.5, -0.5])


RULE, GAP = ("rule", "R1", "", "", 500, ""), ("gap", "", "debt", "", 0, "")
DEBT = [("band", "", "debt", "lowest", 5, ""), ("code", "", "debt", "code -7", 0, ""), GAP]
OTHER, OLD = ("rule", "R2", "", "", 0, ""), ("when", "R1", "=age", "from 30", None, "")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*DEBT, ("band", "", "debt", "from 0.5", 6, ""), RULE], 'line 7: .* monotone in "debt"'),
        ([RULE, ("when", "R1", "debt", "from 0.5", None, "")], 'line 5: .* monotone in "debt"'),
        ([("group", "", "job", "WAHR", n, "") for n in (1, 2)] + [RULE], "line 5: .* in line 4"),
        ([RULE, OLD], "line 5: rows are left without a rule .* below 30 or missing"),
        ([RULE, OTHER], "line 4: some rows meet both"),
        ([RULE, OLD, OTHER, ("when", "R2", "=age", "below 31", None, "")], "line 7: .* line 5"),
        ([*DEBT[:2], RULE], "line 4: .* no points for a gap"),
        ([*DEBT, ("band", "", "debt", "from 1,000", 1, ""), RULE], "line 7: .* two ways"),
        ([("rule", "R1", "", "", 0.5, "")], "line 4: the card is in whole points"),
        ([("rule", "R1", "", "", None, "")], "line 4: the line has no points"),
        ([("gap", "", "dept", "", 0, ""), RULE], 'line 4: "dept" is no column'),
    ],
)
def test_a_bad_edit_is_refused_with_its_line(client, models, lines, message):
    versions = len(client.models("rising"))
    with pytest.raises(nsnt.InputError, match=message):
        client.revise(models["rising"], card=written(client, models["rising"], lines), note="x")
    assert len(client.models("rising")) == versions


def test_a_card_of_another_unit_or_a_later_version_is_refused(client, models):
    with pytest.raises(nsnt.InputError, match="line 3: the unit is"):
        client.revise(models["bad"], card=client.card(models["good"]), note="x")
    with pytest.raises(nsnt.InputError, match="line 2: .*upgrade nsnt"):
        client.revise(
            models["bad"], card=FIRST_VERSION.replace("card 1", "card 2").encode(), note="x"
        )


def test_relativities_multiply_to_the_rate(client):
    model = train(client, "claims", TABLE, "tariff", steps=True, max_leaves=1, holdout=0)
    card = client.card(model)
    score = scorer(card.assign(points=np.log(card.relativity)), model.schema)
    rows = NEW.dropna()
    wanted = [score(row)[""] for row in rows.astype(str).to_dict("records")]
    assert list(scores_of(client, model, rows)) == pytest.approx(wanted, abs=1e-4)
    for _, lines in card[card.column != ""].groupby("column"):
        assert lines.relativity[lines.exposure.idxmax()] == 1
        assert lines.events.sum() == TABLE.claims.sum() and lines.rows.sum() == len(TABLE)
