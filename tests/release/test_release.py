"""The build loses of the last release only what the changelog lists, and faults are caught."""

import functools
import re
import shutil
from pathlib import Path

import pytest
import surface
import web
from harness import BIN, ROOT, run, tool

HERE = Path(__file__).parent


def listed_breaks(changelog):
    """The starts of the facts that the changelog's unreleased upgrade steps give up."""
    section = r"^## Unreleased\n+### Upgrading\n(.*?)(?=^#{1,3} |\Z)"
    steps = re.search(section, changelog, re.M | re.S)
    return re.findall(r"^  <!-- breaks: (.+) -->$", steps[1] if steps else "", re.M)


def covers(listed, fact):
    return re.match(re.escape(listed) + r"(?![\w-])", fact)


def released(*topics):
    stored = (HERE / "surface.txt").read_text().splitlines()
    facts = {line for line in stored if line.split()[0] in topics}
    assert facts, f"surface.txt has nothing on {topics}"
    return facts


def disagreements(facts, kept, listed):
    """Where `listed` is not exactly those of the release's `facts` that are not `kept`."""
    given_up = {fact for fact in facts if any(covers(start, fact) for start in listed)}
    unknown = [start for start in listed if not any(covers(start, fact) for fact in facts)]
    return [
        *(f"lost, but not listed: {fact}" for fact in sorted(facts - kept - given_up)),
        *(f"listed, but not lost: {fact}" for fact in sorted(given_up & kept) + unknown),
    ]


def assert_as_listed(facts, kept, topics):
    listed = [start for start in BREAKS if start.split()[0] in topics]
    wrong = disagreements(facts, kept, listed)
    assert not wrong, "CHANGELOG.md and this build disagree:\n" + "\n".join(wrong)


def assert_kept(lines, *topics):
    assert_as_listed(released(*topics), set(lines), topics)


def lost(lines, topic):
    """The release's facts that `lines` lacks, apart from the listed breaks."""
    missing = released(topic) - set(lines)
    return sorted(fact for fact in missing if not any(covers(start, fact) for start in BREAKS))


BREAKS = listed_breaks((ROOT / "CHANGELOG.md").read_text())


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with surface.serving(tmp_path_factory.mktemp("server")) as running:
        yield running


def proto_breaks(protos):
    against = ["--against", HERE / "protos.binpb", "--error-format", "json"]
    result = run(tool("buf"), "breaking", protos, *against, code=None)
    found = {f"proto {finding['message']}" for finding in result.json_lines()}
    assert bool(found) == bool(result.returncode), result.stderr
    return found


def test_the_protos_are_compatible():
    assert_as_listed(proto_breaks(ROOT / "proto"), set(), ["proto"])


def test_every_listed_break_is_in_its_place_and_has_a_topic():
    assert len(BREAKS) == (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1].count("breaks:")
    topics = {line.split()[0] for line in (HERE / "surface.txt").read_text().splitlines()}
    assert {start.split()[0] for start in BREAKS} <= topics | {"proto"}


def test_the_surface_runs_every_subcommand_of_the_release():
    def subcommands(*topics):
        words = [fact.split() for fact in released(*topics)]
        return {name for _, program, name, *_ in words if program == "nsnt" and name[0] != "-"}

    assert subcommands("flag") == subcommands("json", "file")


def test_only_what_is_listed_may_be_lost_and_only_what_is_lost_may_be_listed():
    step = "### Upgrading\n\n- Drop it.\n  <!-- breaks: {} -->\n\n"
    changelog = f"## Unreleased\n\n{step.format('flag --a')}## 0.2.0\n\n{step.format('flag --b')}"
    listed = listed_breaks(changelog)
    facts = {"flag --a is optional", "flag --a is a switch", "flag --a-b is a switch"}
    assert disagreements(facts, {"flag --a-b is a switch"}, listed) == []
    assert disagreements(facts, {"flag --a is optional"}, [*listed, "flag --c"]) == [
        "lost, but not listed: flag --a-b is a switch",
        "listed, but not lost: flag --a is optional",
        "listed, but not lost: flag --c",
    ]


def test_flags_and_variables_are_kept():
    assert_kept(surface.flag_lines(BIN), "flag")


def test_the_commands_keys_are_kept(server, tmp_path):
    assert_kept(surface.command_lines(server.nsnt, tmp_path), "json", "csv", "file")


def test_exit_codes_are_kept(server, tmp_path):
    assert_kept(surface.exit_code_lines(server.nsnt, tmp_path), "exit")


def test_routes_and_their_keys_are_kept(server):
    assert_kept(surface.http_lines(functools.partial(web.call, server)), "http")


def test_metrics_and_labels_are_kept(server, tmp_path):
    assert_kept(surface.metric_lines(surface.scrape(server, tmp_path)), "metric")


def test_python_names_and_keywords_are_kept():
    assert_kept(surface.python_lines(ROOT / "client/python"), "python")


@pytest.mark.parametrize(
    "changed", ["double area = 7", "double roc_auc = 907", "float roc_auc = 7"]
)
def test_a_changed_field_is_caught(tmp_path, changed):
    protos = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    replace_in(protos / "nsnt/v1/training.proto", "double roc_auc = 7", changed)
    assert any("roc_auc" in found for found in proto_breaks(protos))


def test_a_changed_flag_choice_or_variable_is_caught(tmp_path):
    edits = "s/--holdout /--hold-out /; s/|oblique//; s/NSNT_STORE/NSNT_FOLDER/"
    for name in ("nsnt", "nsnt-server"):
        (tmp_path / name).write_text(f"""#!/bin/sh\n"{BIN / name}" "$@" | sed '{edits}'\n""")
        (tmp_path / name).chmod(0o755)
    assert lost(surface.flag_lines(tmp_path), "flag") == [
        "flag nsnt train --holdout is optional",
        "flag nsnt train --holdout takes a value",
        "flag nsnt train --kind takes oblique",
        "flag nsnt-server --store reads NSNT_STORE",
    ]


def test_a_changed_key_type_or_exit_code_is_caught(server, tmp_path):
    def changed(*arguments, **settings):
        result = server.nsnt(*arguments, **settings)
        result.stdout = result.stdout.replace('"rule_id"', '"leaf"').replace(
            '"row":', '"row":"","_":'
        )
        result.returncode = 1 if result.returncode == 4 else result.returncode
        return result

    missing = lost(surface.command_lines(changed, tmp_path), "json")
    assert "json nsnt predict .rule_id is string" in missing
    assert "json nsnt explain .row is number" in missing
    assert lost(surface.exit_code_lines(changed, tmp_path), "exit") == [
        "exit nsnt gives 4 for an unknown model"
    ]


def test_a_moved_route_or_dropped_key_is_caught(server):
    def changed(path, body):
        status, reply = web.call(server, path.replace("tree.svg", "picture.svg"), body)
        if path == "/v2":
            del reply["name"]
        return status, reply

    assert lost(surface.http_lines(changed), "http") == [
        "http GET /v1/models/MODEL/tree.svg answers 200",
        "http GET /v2 .name is string",
    ]


def test_a_renamed_metric_or_label_is_caught(server, tmp_path):
    text = surface.scrape(server, tmp_path)
    changed = text.replace("nsnt_store_faults", "nsnt_faults").replace("status=", "code=")
    assert lost(surface.metric_lines(changed), "metric") == [
        "metric nsnt_requests_total has the label status",
        "metric nsnt_store_faults",
        "metric nsnt_store_faults is a gauge",
        "metric nsnt_trainings_total has the label status",
    ]


def test_a_renamed_python_method_or_keyword_is_caught(tmp_path):
    package = shutil.copytree(ROOT / "client/python/nsnt", tmp_path / "nsnt")
    replace_in(package / "_client.py", "def delete_alias(", "def remove_alias(")
    replace_in(package / "_client.py", "all_versions: bool", "every_version: bool")
    replace_in(package / "_options.py", "max_terms:", "most_terms:")
    missing = lost(surface.python_lines(tmp_path), "python")
    assert "python nsnt.Client.delete_alias" in missing
    assert "python nsnt.Client.delete(all_versions)" in missing
    assert "python nsnt.Client.train(**)[max_terms]" in missing
