"""Times jobs as users type them, with no DDL, beside DuckDB and Polars."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import duckdb
import polars as pl
from contenders import DUCKDB, TOOLS, discarding, duckdb_command, output
from timing import Contender, Result, Rows, as_lines, medians
from workload import SOURCE, same_values


@dataclass
class Job:
    name: str
    skep: list[str]
    duckdb: str
    polars: str = ""
    out: str = ""  # the files that it writes, if it is no query
    least: float = 1  # its target


def fingerprint(files: Path) -> tuple[list[str], object]:
    """Returns the names of the columns, the count of rows, and the count of distinct values in each column.

    The engines infer different types, such as DECIMAL and DOUBLE, so their files cannot be compared value by value.
    """
    source = f"read_parquet('{files}')" if files.name == "*" else f"'{files}'"
    names = sorted(DUCKDB.sql(f"FROM {source}").columns)
    return names, DUCKDB.sql(f"SELECT count(*), {', '.join(f'count(DISTINCT {name})' for name in names)} FROM {source}").fetchall()


class Jobs:
    def __init__(self, skep: Path, folder: Path, rounds: int) -> None:
        self.skep, self.folder, self.rounds = skep, folder / "jobs", rounds
        self.inputs = self.folder / "in"

    def generate(self) -> None:
        done = self.folder / "generated"
        if done.exists():
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.inputs.mkdir(parents=True)
        tpch = self.folder / "tpch"
        command = [TOOLS / "tpchgen-cli", "parquet", "-s", "1", "--tables", "orders,lineitem", "--output-dir", tpch]
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
        with duckdb.connect() as maker:
            maker.execute((SOURCE / "jobs-data.sql").read_text().replace("${tpch}", str(tpch)).replace("${in}", str(self.inputs)))
        done.touch()

    def time(self, job: Job) -> Result:
        def with_skep() -> Rows:
            return output(self.skep, *job.skep, "-S")

        def with_duckdb() -> Rows:
            rows = DUCKDB.execute(job.duckdb).fetchall()
            return [] if job.out else as_lines(rows)

        def with_polars() -> Rows:
            frame = eval(job.polars, {"pl": pl})
            return [] if job.out else as_lines(frame.rows())

        def in_its_folder(name: str, run: Contender) -> Contender:
            def contender() -> Rows:
                with chdir(self.folder / name):
                    return run()

            shutil.rmtree(self.folder / name, ignore_errors=True)
            (self.folder / name).mkdir()
            return contender

        engines = {"skep": with_skep, "DuckDB": with_duckdb} | ({"Polars": with_polars} if job.polars else {})
        outputs = {name: self.folder / name / job.out.split("/")[0] for name in engines} if job.out else None
        seconds = medians({name: in_its_folder(name, run) for name, run in engines.items()}, self.rounds, outputs, same_values)
        if job.out and any(fingerprint(self.folder / name / job.out) != fingerprint(self.folder / "skep" / job.out) for name in engines):
            raise SystemExit(f"the outputs of {job.name} differ")
        return Result(job.name, job.least, seconds)

    def of(self, listing: str, title: str, target: float) -> Iterator[Result]:
        self.generate()
        results = []
        for line in (SOURCE / listing).read_text().replace("${in}", str(self.inputs)).splitlines():
            results.append(self.time(Job(**json.loads(line))))
            yield results[-1]
        ours, theirs = geometric_mean(r.seconds["skep"] for r in results), geometric_mean(r.others[0][1] for r in results)
        yield Result(f"{title}, geometric mean", target, {"skep": ours, "the faster peer": theirs})

    def small(self) -> Iterator[Result]:
        """On 1,000 rows the start is most of the work, so the peer is DuckDB's command."""
        self.generate()
        cli, group_by = duckdb_command(), "SELECT o_orderstatus, count(*) FROM {} GROUP BY o_orderstatus"
        for extension in ("csv", "jsonl"):
            file, written = self.inputs / f"small.{extension}", self.folder / "small.parquet"
            DUCKDB.execute(f"COPY (FROM '{self.inputs}/orders.parquet' LIMIT 1000) TO '{file}'")
            for work, ours, theirs in [
                ("to Parquet", ["convert", str(file), "--to", str(written)], f"COPY (FROM '{file}') TO '{written}'"),
                ("grouped", ["query", str(file), "-e", group_by.format("t")], group_by.format(f"'{file}'")),
            ]:
                contenders = {"skep": discarding(self.skep, *ours, "-S"), "DuckDB's command": discarding(cli, "-c", theirs)}
                yield Result(f"1,000 rows of {extension}, {work}", 1, medians(contenders, 3 * self.rounds))
