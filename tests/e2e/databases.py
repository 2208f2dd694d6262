"""Private databases, each in a temporary folder, with no network port, and far from UTC."""

import contextlib
import csv
import datetime
import decimal
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from harness import PATIENCE_SECONDS, optional_module, run, tool


class Database(contextlib.ExitStack):
    """`types` has the native type of each kind of column, where that is not the kind's own name."""

    types = {}
    quote = '"'

    def start(self):
        # Not under pytest's folder, which is private to its user and too long for a socket's path.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.connect()
        return self

    def query(self, sql):
        """The rows, as dictionaries."""
        cursor = self.connection.cursor()
        cursor.execute(sql)
        names = [entry[0] for entry in cursor.description or []]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []

    def load(self, kinds, rows):
        """Replaces the table `input`. `kinds` has a kind for each name, and a row a cell."""
        q = self.quote
        columns = [
            f"{q}{name.replace(q, q + q)}{q} {self.types.get(kind, kind)}"
            for name, kind in kinds.items()
        ]
        self.query("DROP TABLE IF EXISTS input")
        self.query(f"CREATE TABLE input ({', '.join(columns)})")
        self.insert([[row[name] for name in kinds] for row in rows])

    def write_csv(self, rows):
        path = self.folder / "rows.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(["NULL" if c is None else c for c in row] for row in rows)
        return path

    def serve(self, command, connect, not_ready, stop, **user):
        """Starts a server that the signal `stop` ends, and connects once it is ready."""
        log = self.folder / "log"
        with log.open("wb") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, cwd=self.folder, **user)
        self.callback(process.wait, PATIENCE_SECONDS)
        self.callback(process.send_signal, stop)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not hasattr(self, "connection"):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
            with contextlib.suppress(not_ready):
                self.connection = self.enter_context(contextlib.closing(connect()))


class Sqlite(Database):
    dialect = "sqlite"

    def connect(self):
        self.connection = self.enter_context(contextlib.closing(sqlite3.connect(":memory:")))

    def insert(self, rows):
        def stored(cell, row):
            if isinstance(cell, datetime.datetime):
                return cell.isoformat("T "[row % 2])
            return str(cell) if isinstance(cell, datetime.date | decimal.Decimal) else cell

        self.connection.executemany(
            f"INSERT INTO input VALUES ({', '.join('?' * len(rows[0]))})",
            [[stored(cell, index) for cell in row] for index, row in enumerate(rows)],
        )


class Postgresql(Database):
    dialect = "postgresql"
    types = {"DOUBLE": "DOUBLE PRECISION"}

    def connect(self):
        driver = optional_module("psycopg2")
        server = tool("postgres")
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        if user:
            shutil.chown(self.folder, **user)
        data = self.folder / "data"
        settings = [
            "--username=test",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]
        run(tool("initdb"), *settings, data, cwd=self.folder, **user)
        self.serve(
            [server, "-D", data, "-k", self.folder, "-h", "", "-p", "5432", "-F"],
            lambda: driver.connect(host=self.folder, port=5432, user="test", dbname="postgres"),
            driver.OperationalError,
            signal.SIGINT,
            **user,
        )
        self.connection.autocommit = True
        self.query("SET TIME ZONE 'America/New_York'")

    def insert(self, rows):
        with self.write_csv(rows).open("rb") as file:
            copy = "COPY input FROM STDIN (FORMAT csv, NULL 'NULL')"
            self.connection.cursor().copy_expert(copy, file)


class Mariadb(Database):
    dialect = "mysql"
    types = {"TIMESTAMP": "DATETIME(6)", "TIMESTAMPTZ": "TIMESTAMP(6) NULL"}
    quote = "`"

    def connect(self):
        driver = optional_module("pymysql")
        socket = self.folder / "socket"
        command = [tool("mariadbd"), "--no-defaults", "--skip-networking"]
        command += [f"--datadir={self.folder}", f"--socket={socket}", "--skip-grant-tables"]
        command += [
            "--skip-innodb",
            "--default-storage-engine=MyISAM",
            "--default-time-zone=-05:00",
        ]
        command += ["--user=root"] * (os.geteuid() == 0)
        self.serve(
            command,
            lambda: driver.connect(unix_socket=str(socket), charset="utf8mb4"),
            driver.OperationalError,
            signal.SIGTERM,
        )
        self.query("CREATE DATABASE test CHARACTER SET utf8mb4")
        self.query("USE test")
        self.query("SET time_zone = '+00:00'")  # As the manual asks, for TIMESTAMP columns.

    def insert(self, rows):
        def stored(cell):
            zoned = isinstance(cell, datetime.datetime) and cell.tzinfo
            return cell.astimezone(datetime.UTC) if zoned else cell

        self.connection.cursor().executemany(
            f"INSERT INTO input VALUES ({', '.join(['%s'] * len(rows[0]))})",
            [[stored(cell) for cell in row] for row in rows],
        )


class Duckdb(Database):
    dialect = "duckdb"

    def connect(self):
        command = [tool("python"), Path(__file__).with_name("run_duckdb.py")]
        self.process = self.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        self.query("SET TimeZone = 'America/New_York'")

    def query(self, sql):
        print(json.dumps(sql), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "error" not in answer, answer["error"]
        return [dict(zip(answer["names"], row, strict=True)) for row in answer["rows"]]

    def insert(self, rows):
        options = "AUTO_DETECT false, HEADER false, NULL 'NULL'"
        self.query(f"COPY input FROM '{self.write_csv(rows)}' ({options})")


ENGINES = [Sqlite, Postgresql, Duckdb, Mariadb]
