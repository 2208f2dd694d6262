"""The tutorial works as it is printed."""

import csv
import re

from harness import BIN, DEBIAN_PATH, ROOT, run


def test_a_table_leads_to_a_report_a_live_version_and_an_answer(start_server, tmp_path):
    guide = (ROOT / "docs/tutorial.md").read_text()
    set_up, serve, *steps = re.findall(r"```sh\n(.*?)```", guide, re.S)
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    run("bash", "-ec", set_up, cwd=tmp_path)
    server = start_server(*serve.split()[1:-1], cwd=tmp_path)
    env = {"PATH": f"{BIN}:{DEBIAN_PATH}", "NSNT_SERVER": server.grpc}
    printed = run("bash", "-eo", "pipefail", "-c", "".join(steps), cwd=tmp_path, env=env).stdout

    (record,) = csv.DictReader((tmp_path / "complaint.csv").open())
    assert (record["prediction"], record["version"], record["caller"]) == ("yes", "3", "model-risk")
    assert record["hash"] in (tmp_path / "loans-3.html").read_text()
    assert re.search(r"modelling +saved version 3.*\n.*model-risk +set live to version 3", printed)
    assert f"defaulted = yes, with probability {float(record['p_yes']):.1%}" in printed
    assert f"1. {record['reason_1']} is" in printed and "The smallest change found" in printed
    assert "with 1 line held" in printed and "by modelling: A blank income is neutral" in printed
