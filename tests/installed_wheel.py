"""Installs a wheel in a new virtual environment, and uses it as a new user would.

tests/platforms.sh runs it where there is nothing of nsnt's build. Usage: installed_wheel.py WHEEL
"""

import csv
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GLIBC = re.compile(r"lib(c|dl|m|pthread|resolv|rt)\.so")

FIRST_EXPLANATION = """
import nsnt
client = nsnt.Client.local("store")
model = client.train("loans", "loans.csv", "defaulted", kind="scorecard")
print(client.explain(model, "few.csv")[0])
"""

BESIDE_OTHERS = """
import grpc, numpy, onnxruntime, pandas, pyarrow, nsnt, nsnt.sklearn
loans = pandas.read_csv("loans.csv")
inputs = loans[["income", "credit_score", "debt_ratio"]].fillna(0).astype(float)
fitted = nsnt.sklearn.NsntClassifier().fit(inputs[:500], loans.defaulted[:500])
assert [why.prediction for why in fitted.explain(inputs[:9])] == list(fitted.predict(inputs[:9]))

client = nsnt.Client.local("store")
table = pyarrow.Table.from_pandas(inputs.assign(age=loans.age))
model = client.train("ages", table, "age", kind="cart")
graph = onnxruntime.InferenceSession(client.export(model, "onnx"))
[ages] = graph.run(["prediction"], {name: inputs[name].to_numpy() for name in inputs})
numpy.testing.assert_allclose(ages, client.predict(model, inputs).prediction, rtol=1e-12)
client.predict("loans", "few.csv").to_csv("answers.csv")
"""


def output(*command, **env):
    env = {"PATH": os.defpath} | env
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def chances(table):
    return [float(row["p_yes"]) for row in csv.DictReader(io.StringIO(table))]


def main(wheel, venv):
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB")
    assert wheel.stat().st_size < 40e6
    python = venv / "bin/python"
    output(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    output(python, "-m", "pip", "install", "--no-index", wheel)

    [programs] = venv.glob("lib/*/site-packages/nsnt_programs")
    if "manylinux" in wheel.name:
        assert list(programs.parent.glob("nsnt-*.dist-info/licenses/libgrpc-*/LICENSE"))
    for name in ["nsnt", "nsnt-server"]:
        found = re.findall(r"(\S+) => (\S+)", output("ldd", programs / "bin" / name))
        outside = [library for library, path in found if not path.startswith(str(programs))]
        assert "libc.so.6" in outside and all(map(GLIBC.match, outside)), outside
        output(programs / "bin" / name, "--version", LD_DEBUG="libs", LD_DEBUG_OUTPUT=name)
        [trace] = Path().glob(f"{name}.*")
        paths = re.findall(r"search path=(\S+)\s+\(R(?:UN)?PATH", trace.read_text())
        assert all(path.startswith(str(programs)) for path in ":".join(paths).split(":")), paths

    loans = output(
        "awk", "-v", "rows=5000", "-v", "seed=1", "-f", ROOT / "deploy/example-loans.awk"
    )
    Path("loans.csv").write_text(loans)
    Path("few.csv").write_text("".join(loans.splitlines(keepends=True)[:10]))

    # Python finds the server though the environment's folder is not on PATH.
    start = time.monotonic()
    explanation = output(python, "-c", FIRST_EXPLANATION)
    print(f"{explanation}The first explanation took {time.monotonic() - start:.1f} s.")
    assert "credit_score" in explanation
    output(python, "-c", BESIDE_OTHERS)

    def nsnt(*arguments):
        return output("nsnt", "--store", "store", *arguments, PATH=f"{venv}/bin:{os.defpath}")

    assert output(venv / "bin/nsnt-server", "--version").split()[-1] == wheel.name.split("-")[1]
    nsnt("train", "again", "loans.csv", "--target", "defaulted", "--kind", "scorecard")
    answers = chances(Path("answers.csv").read_text())
    assert len(answers) == 9 and chances(nsnt("predict", "again", "few.csv")) == answers
    assert "credit_score" in nsnt("explain", "again", "few.csv")


if __name__ == "__main__":
    wheel = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(wheel, Path(scratch) / "venv")
