"""Runs statements in one DuckDB: a JSON string a line in, and its names and rows a line out.

It is a program of its own because DuckDB lives in another Python than the tests.
"""

import json
import sys

import duckdb

database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
for line in sys.stdin:
    try:
        result = database.execute(json.loads(line))
        answer = {"names": [entry[0] for entry in result.description], "rows": result.fetchall()}
    except duckdb.Error as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), flush=True)
