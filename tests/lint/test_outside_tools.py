"""Every test finds its outside tools by the one rule of the harness."""

import re

import pytest
from harness import ROOT, optional_module, run, tool


@pytest.fixture
def strays(tmp_path, monkeypatch):
    """A folder of broken programs that leads PATH, on a machine with no prefix."""
    (tmp_path / "bin").mkdir()
    for name in ("python", "openssl", "nsnt-absent"):
        (tmp_path / "bin" / name).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.delenv("NSNT_TOOLS", raising=False)
    monkeypatch.delenv("NSNT_REQUIRE_TOOLS", raising=False)
    return tmp_path


def test_a_program_comes_from_its_own_source(strays, monkeypatch):
    assert run("openssl", "version").stdout.startswith("OpenSSL")
    monkeypatch.setenv("NSNT_TOOLS", str(strays))
    assert tool("python") == strays / "bin/python"
    assert str(tool("openssl")) == "/usr/bin/openssl"


@pytest.mark.parametrize(
    ("find", "name"), [(tool, "python"), (tool, "nsnt-absent"), (optional_module, "nsnt_absent.a")]
)
@pytest.mark.parametrize("required", ["", "1"])
def test_a_missing_tool_skips_unless_it_is_required(strays, monkeypatch, find, name, required):
    monkeypatch.setenv("NSNT_REQUIRE_TOOLS", required)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match=name) as outcome:
        find(name)
    assert outcome.type is (pytest.fail if required else pytest.skip).Exception


def test_no_test_looks_for_a_tool_by_itself():
    own_search = re.compile(r"""importorskip|shutil\.which|environ\[.PATH|tool\("python3""")
    files = [path for path in ROOT.glob("tests/**/*.py") if own_search.search(path.read_text())]
    assert sorted(path.name for path in files) == ["harness.py", "test_outside_tools.py"]
