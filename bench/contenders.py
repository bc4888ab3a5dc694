"""skep and its peers, each set up to read the feed as well as it can."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl
from chdb import session
from pyspark.sql import SparkSession
from timing import Contender, Rows, as_lines

THREADS = len(os.sched_getaffinity(0))
TOOLS = Path(sys.executable).parent
TYPES = {
    "id": ("BIGINT", pl.Int64(), "Int64"),
    "name": ("STRING", pl.String(), "String"),
    "city": ("STRING", pl.String(), "String"),
    "amount": ("DECIMAL(12,2)", pl.Decimal(12, 2), "Decimal(12,2)"),
    "quantity": ("INT", pl.Int32(), "Int32"),
    "day": ("DATE", pl.Date(), "Date"),
    "email": ("STRING", pl.String(), "String"),
    "note": ("STRING", pl.String(), "String"),
}
COLUMNS = ", ".join(f"{name} {kinds[0]}" for name, kinds in TYPES.items())
GBK = "TBLPROPERTIES ('serialization.encoding'='GBK')"
DELIMITED = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '|\034'"


def output(*command: str | Path) -> Rows:
    return sorted(subprocess.check_output(command, text=True).splitlines())


def duckdb_command() -> Path:
    """Returns DuckDB's own binary. The package's launcher would add Python's start to it."""
    return next(file for file in TOOLS.parent.glob("lib/*/site-packages/duckdb_cli/**/duckdb") if file.is_file())


def without_answer(work: Callable[[], object]) -> Contender:
    def run() -> Rows:
        work()
        return []

    return run


def discarding(*command: str | Path) -> Contender:
    return without_answer(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


class Skep:
    """Runs the skep binary. Its time includes the whole process, with start-up."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def declare(self, name: str, text_format: str = f"{DELIMITED} {GBK}", columns: str = COLUMNS) -> Path:
        """Writes the DDL of the table feed over a file or a directory of that name."""
        ddl = self.folder / f"{name}.hql"
        ddl.write_text(f"CREATE EXTERNAL TABLE feed ({columns}) {text_format} LOCATION '{self.folder / name}'")
        return ddl

    def command(self, ddl: Path, sql: str) -> list[str | Path]:
        return [self.binary, "query", "--strict", "--ddl", ddl, "-e", sql]

    def query(self, ddl: Path, sql: str) -> Contender:
        return lambda: output(*self.command(ddl, sql))


def peak_megabytes(command: list[str | Path]) -> float:
    """Returns the command's peak memory. It polls /proc, since wait's rusage would include this process's memory from before the exec."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        peak = 0
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = int(line.split()[1])
            time.sleep(0.002)
    if child.returncode != 0:
        raise SystemExit(f"{command} failed")
    return peak * 1024 / 1e6


def read_csv(path: Path | str, delimiter: str = "|", types: dict[str, str] | None = None, quote: str = "") -> str:
    columns = types or {name: kinds[0] for name, kinds in TYPES.items()}
    return f"read_csv('{path}', delim='{delimiter}', quote='{quote}', escape='{quote}', header=false, auto_detect=false, columns={columns})"


DUCKDB = duckdb.connect(config={"threads": THREADS})


def with_duckdb(sql: str, source: str = "feed") -> Contender:
    return lambda: as_lines(DUCKDB.execute(sql.replace("FROM feed", f"FROM {source}")).fetchall())


def with_iconv(sql: str, gbk: Path) -> Contender:
    def run() -> Rows:
        with subprocess.Popen(["iconv", "-f", "GBK", "-t", "UTF-8", gbk], stdout=subprocess.PIPE) as iconv:
            assert iconv.stdout
            return with_duckdb(sql, read_csv(f"/dev/fd/{iconv.stdout.fileno()}", "|\x1c"))()

    return run


def polars_frame(utf8: Path, separator: str = "|", quote: str | None = None) -> pl.LazyFrame:
    types = {name: kinds[1] for name, kinds in TYPES.items()}
    return pl.scan_csv(utf8, separator=separator, has_header=False, quote_char=quote, schema=types)


def with_polars(query: pl.LazyFrame) -> dict[str, Contender]:
    return {
        "Polars": lambda: as_lines(query.collect(engine="streaming").rows()),
        "Polars in memory": lambda: as_lines(query.collect(engine="in-memory").rows()),
    }


CHDB = session.Session()
CHDB.query(f"SET max_threads={THREADS}, format_csv_delimiter='|', output_format_decimal_trailing_zeros=1")
CHDB.query("SET storage_file_read_method='mmap', format_csv_allow_double_quotes=0")
CHDB.query("SET input_format_csv_detect_header=0, input_format_csv_trim_whitespaces=0, input_format_defaults_for_omitted_fields=0")


def with_chdb(sql: str, utf8: Path) -> Contender:
    source = f"file('{utf8}', CSV, '{', '.join(f'{name} {kinds[2]}' for name, kinds in TYPES.items())}')"
    return lambda: sorted(str(CHDB.query(sql.replace("FROM feed", f"FROM {source}"), "TSV")).splitlines())


@contextmanager
def spark_session(gbk: Path) -> Iterator[SparkSession]:
    """Starts Spark, with the view feed over the GBK file."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.sql.legacy.javaCharsets": "true", "spark.sql.shuffle.partitions": THREADS, "spark.ui.enabled": "false"}
    settings |= {"spark.ui.showConsoleProgress": "false", "spark.driver.memory": "3g", "spark.sql.ansi.enabled": "false"}
    spark = SparkSession.builder.master(f"local[{THREADS}]").config(map=settings).getOrCreate()
    spark.read.csv(str(gbk), schema=COLUMNS, sep="|\x1c", encoding="GBK", quote="").createTempView("feed")
    try:
        yield spark
    finally:
        spark.stop()


def with_spark(spark: SparkSession, sql: str) -> Contender:
    return lambda: as_lines(spark.sql(sql).collect())
