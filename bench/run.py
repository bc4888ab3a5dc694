"""Times skep beside its peers, and checks that all give the same answer. docs/performance.md has the method."""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import functions
import polars as pl
from contenders import (
    DELIMITED,
    DUCKDB,
    GBK,
    THREADS,
    TYPES,
    Skep,
    discarding,
    duckdb_command,
    output,
    peak_megabytes,
    polars_frame,
    read_csv,
    spark_session,
    with_chdb,
    with_duckdb,
    with_iconv,
    with_polars,
    with_spark,
    without_answer,
)
from documents import Documents
from jobs import Jobs
from loads import Loads
from other_formats import OtherFormats
from timing import HEADER, Result, medians
from workload import Workload

GROUP_BY = "SELECT city, count(*), sum(amount) FROM feed GROUP BY city"
ALL_COLUMNS = f"SELECT {', '.join(f'max({name})' for name in TYPES)} FROM feed"
VALUE_FORMATS = "'skep.date.formats'='dd/MM/yyyy', 'skep.number.format'='1,234.5'"


class Benchmark:
    def __init__(self, skep: Skep, rounds: int) -> None:
        self.skep, self.rounds, self.slow_rounds = skep, rounds, max(rounds // 3, 1)
        self.gbk, self.utf8, self.folder = skep.folder / "feed.gbk", skep.folder / "feed.utf8", skep.folder
        self.feed = skep.declare("feed.gbk")

    def convert_command(self, source: Path, name: str, *more: str | Path) -> list[str | Path]:
        return [self.skep.binary, "convert", "-S", "--ddl", source, "--to", self.folder / name, *more]

    def copy(self, name: str, text_format: str) -> Path:
        ddl = self.skep.declare(name, text_format)
        subprocess.run(self.convert_command(self.feed, name, "--to-ddl", ddl), check=True)
        return ddl

    def queries(self) -> Iterator[Result]:
        frame = polars_frame(self.utf8)
        for title, target, sql, polars in [
            ("Group-by on 2 of 8 columns", 3, GROUP_BY, frame.group_by("city").agg(pl.len(), pl.col("amount").sum())),
            ("Maximum of all 8 columns", 3, ALL_COLUMNS, frame.max()),
        ]:
            peers = {"DuckDB": with_duckdb(sql, read_csv(self.utf8)), "chDB": with_chdb(sql, self.utf8)} | with_polars(polars)
            yield Result(title, target, medians({"skep": self.skep.query(self.feed, sql)} | peers, self.rounds))
        ours = {"skep": self.skep.query(self.feed, GROUP_BY)}
        yield Result(
            "The group-by, against iconv on GBK", 10, medians(ours | {"into DuckDB": with_iconv(GROUP_BY, self.gbk)}, self.slow_rounds)
        )
        with spark_session(self.gbk) as spark:
            yield Result("The group-by, against Spark on GBK", 20, medians(ours | {"Spark": with_spark(spark, GROUP_BY)}, self.slow_rounds))

    def to_parquet(self) -> Iterator[Result]:
        files = {name: self.folder / f"{name}.parquet" for name in ("skep", "DuckDB", "Polars")}
        copy = f"COPY (FROM {read_csv(self.utf8)}) TO '{files['DuckDB']}' (COMPRESSION snappy)"
        contenders = {
            "skep": discarding(*self.convert_command(self.feed, "skep.parquet")),
            "DuckDB": without_answer(lambda: DUCKDB.execute(copy)),
            "Polars": without_answer(lambda: polars_frame(self.utf8).sink_parquet(files["Polars"], compression="snappy")),
        }
        seconds = medians(contenders, self.slow_rounds, files)
        if not all(pl.read_parquet(file).equals(pl.read_parquet(files["skep"])) for file in files.values()):
            raise SystemExit("the Parquet files differ")
        sizes = ", ".join(f"{name} {file.stat().st_size / 1e6:.0f}" for name, file in files.items())
        yield Result("Convert to Parquet, in order", 1.5, seconds, f"MB: {sizes}")

    def to_text(self) -> Iterator[Result]:
        table, written = self.folder / "skep.parquet", self.folder / "written"
        copy = f"COPY (FROM '{table}') TO '{written}.csv' (DELIMITER '|', HEADER false)"
        ours = discarding(self.skep.binary, "convert", "-S", table, "--to", written, "--to-ddl", self.feed)
        outputs = {"skep": written, "DuckDB to UTF-8": written.with_suffix(".csv")}
        seconds = medians({"skep": ours, "DuckDB to UTF-8": without_answer(lambda: DUCKDB.execute(copy))}, self.slow_rounds, outputs)
        if not (filecmp.cmp(written, self.gbk, shallow=False) and filecmp.cmp(f"{written}.csv", self.utf8, shallow=False)):
            raise SystemExit("the text is not the feed")
        yield Result("Write GBK text from Parquet", 1, seconds)

    def check(self) -> Iterator[Result]:
        check_command: list[str | Path] = [self.skep.binary, "check", "--ddl", self.feed]
        one_core = discarding("taskset", "-c", str(min(os.sched_getaffinity(0))), *check_command)
        seconds, size = medians({"skep": one_core, "cat": discarding("cat", self.gbk)}, self.rounds), self.gbk.stat().st_size / 1e6
        note = f"{size / seconds['skep']:.0f} MB/s, and the target is 600"
        yield Result("Check on one core", seconds["cat"] / (size / 600), seconds, note)
        yield Result(
            f"Check on {THREADS} cores", 0.9 * THREADS, medians({"skep": discarding(*check_command), "one core": one_core}, self.rounds)
        )
        gzipped = self.copy("feed.gz", f"{DELIMITED} {GBK}")
        decompressors = {"ISA-L": discarding(sys.executable, "-m", "isal.igzip", "-dc", self.folder / "feed.gz")}
        ours = discarding(*self.skep.command(gzipped, GROUP_BY))
        yield Result("The group-by on gzip, against unpacking alone", 1 / 1.2, medians({"skep": ours} | decompressors, self.slow_rounds))

    def text_formats(self) -> Iterator[Result]:
        plain = self.skep.query(self.feed, ALL_COLUMNS)
        for title, target, ddl in [
            ("A record delimiter of five bytes", 1 / 1.2, self.copy("markers", f"{DELIMITED} LINES TERMINATED BY '@#$%n' {GBK}")),
            ("GEEK", 1 / 2, self.copy("geek", f"{DELIMITED} STORED AS GEEK {GBK}")),
            ("Fixed widths", 1, self.copy("fixed", f"{GBK[:-1]}, 'skep.field.widths'='10,6,8,8,3,10,23,48')")),
            ("Date and number formats", 1 / 1.3, self.copy("formats", f"{DELIMITED} {GBK[:-1]}, {VALUE_FORMATS})")),
        ]:
            yield Result(title, target, medians({"skep": self.skep.query(ddl, ALL_COLUMNS), "its own maximum of 8": plain}, self.rounds))
        piped = discarding("bash", "-o", "pipefail", "-c", '"$@" | cat', "-", *self.skep.command(self.feed, "SELECT * FROM feed"))
        yield Result("SELECT * to a pipe", 1 / 3, medians({"skep": piped, "its own maximum of 8": without_answer(plain)}, self.rounds))

    def quoted(self) -> Iterator[Result]:
        """Every text field is quoted. One note in a hundred holds a comma and a quote, so that no batch is free of them."""
        file = self.folder / "quoted"
        rows = f"SELECT * REPLACE (if(id % 100 = 0, ' ,\"' || note[2:], note) AS note) FROM {read_csv(self.utf8)}"
        texts = ", ".join(name for name, kinds in TYPES.items() if kinds[0] == "STRING")
        DUCKDB.execute(f"COPY ({rows}) TO '{file}' (FORMAT csv, HEADER false, FORCE_QUOTE ({texts}))")
        ddl = self.skep.declare("quoted", "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('skep.quote'='\"')")
        ours = {"skep": self.skep.query(ddl, ALL_COLUMNS)}
        twin = self.skep.query(self.skep.declare("feed.utf8", "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'"), ALL_COLUMNS)
        yield Result("Quoted text in UTF-8", 1 / 1.3, medians(ours | {"its own without quotes": twin}, self.rounds))
        peers = {"DuckDB": with_duckdb(ALL_COLUMNS, read_csv(file, ",", quote='"'))} | with_polars(polars_frame(file, ",", '"').max())
        yield Result("Quoted text, against the others", 1.5, medians(ours | peers, self.rounds))

    def regexes(self) -> Iterator[Result]:
        log = r'(\S+) \S+ (\S+) \[([^\]]*)\] "([^"]*)" (\d+) (\d+)'
        log_line = (
            """printf('10.0.%d.%d - %s [%s] "GET /%s HTTP/1.1" 200 %d', id % 250, quantity % 250, name, day::STRING, email, quantity)"""
        )
        for title, pattern, groups, line in [
            ("RegexSerDe on two pipes", r"(.*)\|\|(.*)", 2, "email || '||' || note"),
            ("RegexSerDe on an access log", log, 6, log_line),
        ]:
            lines, names = self.folder / "lines", [f"c{i}" for i in range(groups)]
            DUCKDB.execute(
                f"COPY (SELECT {line} FROM {read_csv(self.utf8)} LIMIT 1000000) TO '{lines}' (HEADER false, QUOTE '', ESCAPE '')"
            )
            serde = "ROW FORMAT SERDE 'RegexSerDe' WITH SERDEPROPERTIES ('input.regex'='" + pattern.replace("\\", "\\\\") + "')"
            ddl = self.skep.declare("lines", serde, ", ".join(f"{name} STRING" for name in names))
            sql = f"SELECT {', '.join(f'max({name})' for name in names)} FROM feed"
            source = f"(SELECT unnest(regexp_extract(line, '^{pattern}$', {names})) FROM {read_csv(lines, chr(1), {'line': 'STRING'})})"
            yield Result(title, 1, medians({"skep": self.skep.query(ddl, sql), "DuckDB": with_duckdb(sql, source)}, self.slow_rounds))

    def start_up(self) -> Iterator[Result]:
        cli = duckdb_command()
        contenders = {
            "skep": lambda: output(self.skep.binary, "-e", "SELECT 1"),
            "DuckDB's command": lambda: output(cli, "-list", "-noheader", "-c", "SELECT 1"),
        }
        yield Result("SELECT 1", 1 / 1.5, medians(contenders, self.rounds))

    def scale(self) -> Iterator[str]:
        (self.folder / "small").mkdir(exist_ok=True)
        subprocess.run(["split", "-a", "4", "-n", "l/10000", self.gbk, self.folder / "small/x"], check=True)
        with (self.folder / "tenfold").open("wb") as tenfold:
            for _ in range(10):
                with self.gbk.open("rb") as feed:
                    shutil.copyfileobj(feed, tenfold)
        with self.gbk.open("rb") as feed, (self.folder / "wide").open("wb") as wide:
            wide.writelines(b"|\x1c".join(line[:-1] for line in group) + b"\n" for group in zip(*[feed] * 25, strict=True))
        wide_columns = ", ".join(f"{name}{i or ''} {kinds[0]}" for i in range(25) for name, kinds in TYPES.items())
        yield "| Input | Check, ms | Peak MB | Convert, ms | Peak MB |\n|---|---|---|---|---|"
        for title, ddl in [
            ("The feed", self.feed),
            ("Its bytes as 200 columns", self.skep.declare("wide", columns=wide_columns)),
            ("Its bytes as 10,000 files", self.skep.declare("small")),
            ("Ten times its rows", self.skep.declare("tenfold")),
        ]:
            commands: list[list[str | Path]] = [[self.skep.binary, "check", "--ddl", ddl], self.convert_command(ddl, "scale.parquet")]
            cells = [f"{medians({'skep': discarding(*c)}, 1)['skep'] * 1000:,.0f} | {peak_megabytes(c):.0f}" for c in commands]
            yield f"| {title} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skep", type=Path, help="the binary")
    parser.add_argument("folder", type=Path, help="holds feed.gbk and feed.utf8, and gets the other inputs")
    parser.add_argument("parts", nargs="*", help="the parts to run; by default, all")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_intermixed_args()
    binary, folder = arguments.skep.resolve(), arguments.folder.resolve()
    b, workload = Benchmark(Skep(binary, folder), arguments.rounds), Workload(binary, folder)
    others, loads = OtherFormats(b.skep, b.slow_rounds), Loads(b.skep, b.rounds)
    jobs, documents = Jobs(binary, folder, b.slow_rounds), Documents(b.skep, b.slow_rounds)
    timed: dict[str, Callable[[], Iterator[Result]]] = {
        "jobs": lambda: jobs.of("jobs.jsonl", "Ten jobs with no DDL", 1.5),
        "more_jobs": lambda: jobs.of("more-jobs.jsonl", "Twelve more jobs with no DDL", 1),
        "small_jobs": jobs.small,
        "text": lambda: workload.on_text(b.slow_rounds),
        "parquet": lambda: workload.on_parquet(b.slow_rounds),
        "orc": lambda: workload.on_orc(b.slow_rounds),
        "more_text": lambda: workload.more_on_text(b.slow_rounds),
        "load": lambda: workload.load(b.slow_rounds),
        "ledger": loads.cost,
        "documents": documents.to_parquet,
    } | {part.__name__: part for part in (b.queries, b.to_parquet, b.to_text, b.check, b.text_formats, b.quoted, b.regexes, b.start_up)}
    timed |= {"to_orc": others.to_orc, "json": others.json_lines}
    tables: dict[str, Callable[[], Iterator[str]]] = {
        "functions": lambda: functions.slowest(binary, workload.write("parquet") / "orders.parquet", max(b.slow_rounds - 2, 1)),
        "scale": b.scale,
        "ledger_growth": loads.growth,
        "memory": others.memory,
        "document_growth": documents.growth,
        "joins": lambda: Workload(binary, folder, scale=10).joins_in_little_memory(),
    }
    wanted = arguments.parts or [*timed, *tables]
    if unknown := set(wanted) - {*timed, *tables}:
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join([*timed, *tables])}")
    print(
        f"{b.gbk.stat().st_size / 1e6:.0f} MB, {THREADS} cores,",
        *(f"{name} {version(name)}" for name in ("duckdb", "polars", "chdb", "pyspark")),
    )
    print(HEADER)
    for result in (result for name in wanted if name in timed for result in timed[name]()):
        print(result.row(), flush=True)
    for name in wanted:
        if name in tables:
            for line in chain([""], tables[name]()):
                print(line, flush=True)


if __name__ == "__main__":
    main()
