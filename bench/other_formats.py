"""Times ORC and JSON lines beside pyarrow, Spark, DuckDB and Polars, and measures the memory of each format."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
from contenders import (
    COLUMNS,
    DUCKDB,
    TYPES,
    Skep,
    discarding,
    peak_megabytes,
    read_csv,
    spark_session,
    with_duckdb,
    with_polars,
    without_answer,
)
from pyarrow import csv, orc
from timing import Result, medians
from workload import same_values

JSON_TYPES = {name: kinds[:2] for name, kinds in TYPES.items()} | {"paid": ("BOOLEAN", pl.Boolean()), "share": ("DOUBLE", pl.Float64())}


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.glob("part-*") if path.is_dir() else [path])) / 1e6


class OtherFormats:
    def __init__(self, skep: Skep, rounds: int) -> None:
        self.skep, self.rounds, self.folder = skep, rounds, skep.folder
        self.gbk, self.utf8, self.feed = skep.folder / "feed.gbk", skep.folder / "feed.utf8", skep.declare("feed.gbk")

    def to_orc(self) -> Iterator[Result]:
        files = {name: self.folder / f"{name}.orc" for name in ("skep", "pyarrow", "Spark")}
        types = pl.Schema({name: kinds[1] for name, kinds in TYPES.items()}).to_arrow(compat_level=pl.CompatLevel.oldest())

        def with_pyarrow() -> None:
            options = (
                csv.ReadOptions(column_names=list(TYPES)),
                csv.ParseOptions(delimiter="|", quote_char=False),
                csv.ConvertOptions(column_types=types),
            )
            orc.write_table(csv.read_csv(self.utf8, *options), files["pyarrow"], compression="zlib")

        ours = {"skep": discarding(self.skep.binary, "convert", "-S", "--ddl", self.feed, "--to", files["skep"])}
        seconds = medians(ours | {"pyarrow": without_answer(with_pyarrow)}, self.rounds, files)
        if not orc.read_table(files["skep"]).equals(orc.read_table(files["pyarrow"])):
            raise SystemExit("the ORC files differ")
        pa.default_memory_pool().release_unused()
        yield Result("Convert to ORC", 1, seconds, f"MB: skep {megabytes(files['skep']):.0f}, pyarrow {megabytes(files['pyarrow']):.0f}")
        with spark_session(self.gbk) as spark:
            theirs = without_answer(lambda: spark.table("feed").write.orc(str(files["Spark"]), mode="overwrite", compression="zlib"))
            yield Result("Convert to ORC, against Spark", 5, medians(ours | {"Spark": theirs}, self.rounds, files))

    def json_lines(self) -> Iterator[Result]:
        file, kinds = self.folder / "feed.jsonl", {name: kind for name, (kind, _) in JSON_TYPES.items()}
        DUCKDB.execute(f"COPY (SELECT *, id % 3 = 0 AS paid, quantity / 8 AS share FROM {read_csv(self.utf8)}) TO '{file}' (FORMAT json)")
        ddl = self.skep.declare(file.name, "STORED AS JSONFILE", ", ".join(f"{name} {kind}" for name, kind in kinds.items()))
        source = f"read_ndjson('{file}', columns={kinds})"
        # Polars reads no decimal from a JSON number.
        frame = pl.scan_ndjson(file, schema={name: pl.Float64() if name == "amount" else kind for name, (_, kind) in JSON_TYPES.items()})
        maxima = ", ".join(f"max({'CAST(paid AS INT)' if name == 'paid' else name})" for name in kinds)
        for title, target, sql, polars in [
            (
                "Two keys of ten from JSON lines",
                1.5,
                "SELECT city, sum(quantity) FROM feed GROUP BY city",
                frame.group_by("city").agg(pl.sum("quantity")),
            ),
            ("All ten keys", 1, f"SELECT {maxima} FROM feed", frame.cast({"paid": pl.Int32()}).max()),
        ]:
            contenders = {"skep": self.skep.query(ddl, sql), "DuckDB": with_duckdb(sql, source)} | with_polars(polars)
            yield Result(title, target, medians(contenders, self.rounds, same=same_values))

    def memory(self) -> Iterator[str]:
        """Writes the feed in each format, once and then ten times over, and checks what it wrote."""
        tenfold, written = self.folder / "links", self.folder / "memory"
        shutil.rmtree(tenfold, ignore_errors=True)
        tenfold.mkdir()
        for i in range(10):
            (tenfold / str(i)).hardlink_to(self.gbk)
        yield "| Format | Write, peak MB | At ten times the rows | Check, peak MB | At ten times the rows |\n|---|---|---|---|---|"
        for name in ("ORC", "AVRO", "SEQUENCEFILE", "RCFILE", "JSONFILE"):
            ddl, peaks = self.skep.declare(written.name, f"STORED AS {name}", COLUMNS), []
            for source in (self.gbk, tenfold):
                write: list[str | Path] = [self.skep.binary, "convert", "-S", "--ddl", self.feed, source, "--to", written, "--to-ddl", ddl]
                peaks.append((peak_megabytes(write), peak_megabytes([self.skep.binary, "check", "-S", "--ddl", ddl])))
                written.unlink()
            yield f"| {name} | {peaks[0][0]:.0f} | {peaks[1][0]:.0f} | {peaks[0][1]:.0f} | {peaks[1][1]:.0f} |"
