"""Times loads into a warehouse: what the ledger adds to one, and how it grows."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from contenders import TYPES, Skep, discarding, output
from timing import Result, medians

COLUMNS = ", ".join(f"{name} {kinds[0]}" for name, kinds in TYPES.items())


class Loads:
    def __init__(self, skep: Skep, rounds: int) -> None:
        self.skep, self.rounds, self.warehouse = skep, rounds, skep.folder / "loads"
        self.feed = skep.declare("feed.gbk")

    def start(self, stored_as: str) -> None:
        shutil.rmtree(self.warehouse, ignore_errors=True)
        create = f"CREATE TABLE t ({COLUMNS}) PARTITIONED BY (dt INT) STORED AS {stored_as}"
        output(self.skep.binary, "--warehouse", self.warehouse, "-e", create)

    def load(self, *more: str | Path) -> list[str | Path]:
        return [self.skep.binary, "convert", "-S", "--ddl", self.feed, "--warehouse", self.warehouse, "--into", "t", *more]

    def cost(self) -> Iterator[Result]:
        """A conversion to one file does all that a load does, but for the digest, the ledger and the commit."""
        for stored_as in ("ORC", "Parquet"):
            self.start(stored_as)
            file = self.skep.folder / f"loaded.{stored_as.lower()}"
            contenders = {
                "skep": discarding(*self.load("--partition", "dt=1")),
                "its own conversion to a file": discarding(self.skep.binary, "convert", "-S", "--ddl", self.feed, "--to", file),
            }
            seconds = medians(contenders, self.rounds, {"skep": self.warehouse / "t/dt=1", "its own conversion to a file": file})
            yield Result(f"A load into {stored_as}", 1 / 1.1, seconds)

    def growth(self) -> Iterator[str]:
        small, late = self.skep.folder / "small", self.skep.folder / "late"
        small.mkdir(exist_ok=True)
        subprocess.run(["split", "-a", "4", "-n", "l/10000", self.skep.folder / "feed.gbk", small / "x"], check=True)
        late.write_bytes((small / "xaaaa").read_bytes().splitlines(keepends=True)[0])

        self.start("ORC")
        yield "| Load | ms |\n|---|---|"
        for title, command in [
            ("The feed as 10,000 files, into one partition", self.load(small, "--partition", "dt=1")),
            ("The same again", self.load(small, "--partition", "dt=1")),
            ("One more file there", self.load(late, "--partition", "dt=1")),
            ("The feed into 20,000 partitions", self.load("-e", "SELECT *, 2 + id % 20000 AS dt FROM feed")),
            ("One more file beside those", self.load(late, "-e", "SELECT *, 30000 AS dt FROM feed")),
        ]:
            start = time.perf_counter()
            subprocess.run(command, check=True)
            yield f"| {title} | {(time.perf_counter() - start) * 1000:,.0f} |"
