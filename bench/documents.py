"""Times JSON arrays, XML and workbooks to Parquet, beside DuckDB, pandas, openpyxl and Polars."""

from collections.abc import Callable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import xlsxwriter
from contenders import DUCKDB, Skep, discarding, peak_megabytes, read_csv, without_answer
from pyarrow import parquet
from timing import Result, medians

ROWS = 500_000


def write_json(rows: str, file: Path) -> None:
    DUCKDB.execute(f"COPY ({rows}) TO '{file}' (FORMAT json, ARRAY true)")


def write_xml(rows: str, file: Path) -> None:
    result = DUCKDB.execute(rows)
    names = [column[0] for column in result.description or []]
    with file.open("w") as out:
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n<orders>\n')
        while chunk := result.fetchmany(10_000):
            for row in chunk:
                fields = "".join(f"    <{name}>{escape(str(value))}</{name}>\n" for name, value in zip(names, row, strict=True))
                out.write(f"  <order>\n{fields}  </order>\n")
        out.write("</orders>\n")


def write_workbook(rows: str, file: Path) -> None:
    """XlsxWriter shares its strings, as Excel does."""
    result = DUCKDB.execute(rows)
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd", "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [column[0] for column in result.description or []])
        for number, row in enumerate(result.fetchall(), 1):
            sheet.write_row(number, 0, row)


def with_openpyxl(source: Path, target: Path) -> None:
    book = openpyxl.load_workbook(source, read_only=True, data_only=True)
    names, *rows = book.worksheets[0].values
    parquet.write_table(pa.table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))), target)
    book.close()


class Documents:
    def __init__(self, skep: Skep, rounds: int) -> None:
        self.skep, self.rounds, self.folder = skep, rounds, skep.folder

    def make(self, write: Callable[[str, Path], None], extension: str, rows: int) -> Path:
        file = self.folder / f"feed-{rows}.{extension}"
        if not file.exists():
            write(f"FROM {read_csv(self.folder / 'feed.utf8')} LIMIT {rows}", file)
        return file

    def command(self, source: Path) -> list[str | Path]:
        return [self.skep.binary, "convert", "-S", source, "--to", self.folder / "skep.parquet"]

    def race(self, title: str, target: float, source: Path, peer: str, convert: Callable[[Path, Path], object], rounds: int) -> Result:
        files = {name: self.folder / f"{name}.parquet" for name in ("skep", peer)}
        contenders = {"skep": discarding(*self.command(source)), peer: without_answer(lambda: convert(source, files[peer]))}
        seconds = medians(contenders, rounds, files)

        totals = "count(*), sum(id), round(sum(amount::DECIMAL(18,2))), count(DISTINCT note), max(day::DATE)"
        if len({DUCKDB.execute(f"SELECT {totals} FROM '{file}'").fetchone() for file in files.values()}) > 1:
            raise SystemExit(f"{title}: the Parquet files differ")
        return Result(title, target, seconds)

    def to_parquet(self) -> Iterator[Result]:
        array, xml, book = (
            self.make(write_json, "json", 6 * ROWS),
            self.make(write_xml, "xml", ROWS),
            self.make(write_workbook, "xlsx", ROWS),
        )
        yield self.race("A JSON array", 1.5, array, "DuckDB", lambda s, t: DUCKDB.execute(f"COPY (FROM '{s}') TO '{t}'"), self.rounds)
        yield self.race("XML", 5, xml, "pandas", lambda s, t: pd.read_xml(s).to_parquet(t), 1)
        yield self.race("A workbook", 5, book, "openpyxl", with_openpyxl, 1)
        yield self.race("The same", 1, book, "Polars with calamine", lambda s, t: pl.read_excel(s).write_parquet(t), self.rounds)

    def growth(self) -> Iterator[str]:
        yield "| Format | Rows | ms | Peak MB | Ten times the rows, ms | Peak MB |\n|---|---|---|---|---|---|"
        for write, extension, rows in [(write_json, "json", 300_000), (write_xml, "xml", 300_000), (write_workbook, "xlsx", 100_000)]:
            commands = [self.command(self.make(write, extension, count)) for count in (rows, 10 * rows)]
            cells = [f"{medians({'skep': discarding(*c)}, 1)['skep'] * 1000:,.0f} | {peak_megabytes(c):.0f}" for c in commands]
            yield f"| {extension} | {rows:,} | {' | '.join(cells)} |"
