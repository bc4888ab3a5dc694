"""Times everyday queries over TPC-H, as text, Parquet and ORC, beside DuckDB, Polars and ClickHouse."""

import json
import math
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import polars as pl
import workload_polars
from contenders import CHDB, DUCKDB, TOOLS, output, peak_megabytes, read_csv, with_duckdb, with_polars, without_answer
from pyarrow import orc, parquet
from timing import Contender, Result, Rows, medians

SOURCE = Path(__file__).with_suffix("")
POLARS_TYPES = {"BIGINT": pl.Int64(), "INT": pl.Int32(), "DECIMAL(15,2)": pl.Decimal(15, 2), "DATE": pl.Date(), "STRING": pl.String()}
LOAD = """SELECT l_orderkey, l_partkey, l_extendedprice * (1 - l_discount) AS paid, upper(l_shipinstruct) AS instruction,
  l_shipdate, l_comment, year(l_shipdate) AS shipped FROM lineitem WHERE l_quantity > 25"""


@dataclass
class Query:
    name: str
    hive: str
    duckdb: str = ""  # where its wording differs
    clickhouse: str = ""


def queries(file: str = "queries.jsonl") -> list[Query]:
    return [Query(**json.loads(line)) for line in (SOURCE / file).read_text().splitlines()]


def tables() -> dict[str, dict[str, str]]:
    """Returns the type of each column of each table."""
    found = re.findall(r"TABLE (\w+) \((.*?)\)\nROW FORMAT", (SOURCE / "tables.hql").read_text(), re.DOTALL)
    return {name: dict(re.findall(r"(\w+) ([A-Z]+(?:\(\d+,\d+\))?)", columns)) for name, columns in found}


def columns_of(types: dict[str, str]) -> str:
    return ", ".join(f"{column} {kind}" for column, kind in types.items())


def same_values(name: str, ours: Rows, theirs: Rows) -> bool:
    """Compares numbers by value. DuckDB must agree to the digit; the others round some decimals."""

    def same_cell(a: str, b: str) -> bool:
        try:
            return Decimal(a) == Decimal(b) or (
                name.startswith(("Polars", "Spark", "chDB")) and math.isclose(Decimal(a), Decimal(b), rel_tol=1e-6)
            )
        except InvalidOperation:
            return a == b

    cells = ["\t".join(rows).split("\t") for rows in (ours, theirs)]
    return len(cells[0]) == len(cells[1]) and all(map(same_cell, *cells))


class Workload:
    def __init__(self, skep: Path, folder: Path, scale: int = 1) -> None:
        self.skep, self.folder = skep, folder / f"tpch-{scale}"
        if not (self.folder / "text.hql").exists():
            generate = [TOOLS / "tpchgen-cli", "-s", str(scale), "--tables", ",".join(tables()), "--output-dir", self.folder]
            subprocess.run([str(word) for word in generate], check=True, capture_output=True)
            (self.folder / "text.hql").write_text((SOURCE / "tables.hql").read_text().replace("${data}", str(self.folder)))
        self.declare("text", (self.folder / "text.hql").read_text())

    def declare(self, storage: str, ddl: str) -> None:
        shutil.rmtree(self.folder / storage, ignore_errors=True)
        output(*self.command(storage, ddl))

    def command(self, storage: str, sql: str) -> list[str | Path]:
        return [self.skep, "-S", "--warehouse", self.folder / storage, "-e", sql]

    def write(self, storage: str) -> Path:
        """Converts the tables to a format, and declares them in the warehouse of its name."""
        for name, types in tables().items():
            file, ddl = self.folder / f"{name}.{storage}", self.folder / "one.hql"
            ddl.write_text(f"CREATE TABLE t ({columns_of(types)}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'")
            subprocess.run([self.skep, "convert", "-S", "--ddl", ddl, file.with_suffix(".tbl"), "--to", file], check=True)
        self.declare_files(storage)
        return self.folder

    def declare_files(self, storage: str) -> None:
        statements = [
            f"CREATE EXTERNAL TABLE {name} ({columns_of(types)}) STORED AS {storage} LOCATION '{self.folder / name}.{storage}';"
            for name, types in tables().items()
        ]
        self.declare(storage, "\n".join(statements))

    def open_peers(self, storage: str) -> dict[str, pl.LazyFrame]:
        """Makes DuckDB's views of the tables, and returns Polars' frames."""
        frames = {}
        for name, types in tables().items():
            if storage == "text":
                file = self.folder / f"{name}.tbl"
                source, schema = read_csv(file, types=types), {column: POLARS_TYPES[kind] for column, kind in types.items()}
                frames[name] = pl.scan_csv(file, separator="|", has_header=False, quote_char=None, schema=schema)
            else:
                file = self.folder / f"{name}.parquet"
                source, frames[name] = f"'{file}'", pl.scan_parquet(file)
            DUCKDB.execute(f"CREATE OR REPLACE VIEW {name} AS FROM {source}")
        return frames

    def with_peers(self, storage: str) -> Callable[[Query], dict[str, Contender]]:
        frames = workload_polars.queries(**self.open_peers(storage))
        return lambda query: (
            {"DuckDB": with_duckdb(query.duckdb or query.hive)} | (with_polars(frames[query.name]) if query.name in frames else {})
        )

    def on_text(self, rounds: int) -> Iterator[Result]:
        return self.results("The workload", "text", queries(), self.with_peers("text"), rounds, (1.5, 3))

    def more_on_text(self, rounds: int) -> Iterator[Result]:
        return self.results("More queries", "text", queries("more-queries.jsonl"), self.with_peers("text"), rounds, (1.2, 2.5))

    def on_parquet(self, rounds: int) -> Iterator[Result]:
        self.write("parquet")
        return self.results("The workload", "Parquet", queries(), self.with_peers("Parquet"), rounds, (0.2, 0.9))

    def on_orc(self, rounds: int) -> Iterator[Result]:
        """Reads the files that Apache's C++ writer makes, with ZLIB."""
        self.write("parquet")
        for name in tables():
            file = self.folder / f"{name}.orc"
            orc.write_table(parquet.read_table(file.with_suffix(".parquet")), file, compression="zlib")
            CHDB.query(f"CREATE OR REPLACE VIEW {name} AS SELECT * FROM file('{file}', ORC)")
        self.declare_files("orc")

        def peers(query: Query) -> dict[str, Contender]:
            return {"chDB": lambda: sorted(str(CHDB.query(query.clickhouse or query.hive, "TSVRaw")).splitlines())}

        return self.results("The workload", "ORC", queries(), peers, rounds, (0.7, 1.3))

    def results(
        self,
        title: str,
        storage: str,
        work: list[Query],
        peers: Callable[[Query], dict[str, Contender]],
        rounds: int,
        targets: tuple[float, float],
    ) -> Iterator[Result]:
        """Yields the result of each query, and then their geometric mean. The targets are those of each, and of the mean."""
        results = []
        for query in work:
            ours = {"skep": partial(output, *self.command(storage.lower(), query.hive))}
            seconds = medians(ours | peers(query), rounds, same=same_values)
            results.append(Result(f"{query.name}, on {storage}", targets[0], seconds))
            yield results[-1]
        means = {
            "skep": geometric_mean(result.seconds["skep"] for result in results),
            "the faster peer": geometric_mean(result.others[0][1] for result in results),
        }
        yield Result(f"{title} on {storage}, geometric mean", targets[1], means)

    def load(self, rounds: int) -> Iterator[Result]:
        """Times a filtered INSERT ... SELECT with expressions, from text into Parquet that is partitioned by year."""
        folders = {name: self.folder / f"load-{name}" for name in ("skep", "DuckDB", "Polars")}
        script = (
            "CREATE TEMPORARY EXTERNAL TABLE loaded (l_orderkey BIGINT, l_partkey BIGINT, paid DECIMAL(18,4), instruction STRING,"
            f" l_shipdate DATE, l_comment STRING) PARTITIONED BY (shipped INT) STORED AS PARQUET LOCATION '{folders['skep']}';"
            f"INSERT INTO loaded PARTITION (shipped) {LOAD}"
        )
        frame = workload_polars.load(self.open_peers("text")["lineitem"])
        copy = f"COPY ({LOAD}) TO '{folders['DuckDB']}' (FORMAT parquet, COMPRESSION snappy, PARTITION_BY shipped)"
        by_year = pl.PartitionBy(folders["Polars"], key="shipped", include_key=False)
        contenders: dict[str, Contender] = {
            "skep": partial(output, *self.command("text", script)),
            "DuckDB": without_answer(lambda: DUCKDB.execute(copy)),
            "Polars": without_answer(lambda: frame.sink_parquet(by_year, compression="snappy", mkdir=True)),
        }
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        seconds = medians(contenders, rounds, folders)
        digest = "SELECT shipped, count(*), sum(paid), sum(hash(l_orderkey, l_partkey, instruction, l_shipdate, l_comment))"
        answers = {str(DUCKDB.sql(f"{digest} FROM read_parquet('{to}/*/*') GROUP BY 1 ORDER BY 1").fetchall()) for to in folders.values()}
        if len(answers) > 1:
            raise SystemExit(f"the partitions differ: {answers}")
        yield Result("A filtered INSERT into partitioned Parquet", 1.2, seconds)

    def joins_in_little_memory(self) -> Iterator[str]:
        yield "| Query | skep, ms | Peak MB |\n|---|---|---|"
        for query in queries():
            if query.name.startswith("join"):
                command = [*self.command("text", query.hive), "--hiveconf", "skep.memory.limit=1GB"]
                seconds = medians({"skep": partial(output, *command)}, 1)["skep"]
                yield f"| {query.name} | {seconds * 1000:,.0f} | {peak_megabytes(command):.0f} |"
