"""Times each function beside DuckDB's nearest, over one Parquet file that is not compressed."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from contenders import DUCKDB, discarding, without_answer
from timing import medians

MANUAL = Path(__file__).parent.parent / "docs/functions.md"
# These are operators, which the list spells as such, or give a constant.
NOT_CALLED = {"div", "between", "in", "and", "or", "not", "index", "when", "case", "like", "rlike"}
NOT_CALLED |= {"current_database", "current_catalog", "current_user", "version", "typeof"}
# DuckDB has nothing like these.
NOT_CALLED |= {"sentences", "ngrams", "context_ngrams", "histogram_numeric", "reflect", "in_file", "datetime_legacy_hybrid_calendar"}
NOT_CALLED |= {"interval_day_time", "interval_year_month", "xpath"}
NOT_CALLED |= {f"xpath_{kind}" for kind in ("boolean", "double", "float", "int", "long", "short", "string")}
ROWS = """SELECT o_custkey::INT i, o_orderkey b, o_totalprice::DOUBLE / 7 x, o_custkey / 150001 y, o_totalprice m,
  (o_totalprice / 7)::DECIMAL(38,10) w, o_orderdate d, o_orderdate + to_seconds(o_custkey) t, o_comment s, o_orderpriority u,
  b::STRING digits, d::STRING day_text, t::STRING time_text, 'a:' || b || ',b:' || i || ',c:x' pairs,
  json_object('a', s, 'b', json_object('c', b), 'd', i)::STRING json, 'https://h' || i || '.example.com/a/b?key=' || b url"""


def cases() -> list[tuple[str, str]]:
    lines = [line for line in Path(__file__).with_suffix(".txt").read_text().splitlines() if not line.startswith("#")]
    called = set(re.findall(r"(\w+)\(", "\n".join(line.split(" => ")[0] for line in lines)))
    if missing := set(re.findall(r"^\| `(\w+)\(", MANUAL.read_text(), re.MULTILINE)) - called - NOT_CALLED:
        raise SystemExit(f"functions.txt does not call {', '.join(sorted(missing))}")
    return [(line.split(" => ")[0], line.split(" => ")[-1]) for line in lines]


def as_query(text: str) -> str:
    return text if text.startswith("SELECT") else f"SELECT max({text}) FROM t"


def fetch(sql: str) -> object:
    return DUCKDB.execute(sql).fetchall()


def slowest(skep: Path, orders: Path, rounds: int) -> Iterator[str]:
    """Yields a table of the cases that take over twice as long as in DuckDB. The time that skep takes to start is left out."""
    file = orders.with_name("functions.parquet")
    DUCKDB.execute(f"COPY ({ROWS} FROM '{orders}') TO '{file}' (COMPRESSION uncompressed); CREATE OR REPLACE VIEW t AS FROM '{file}'")
    DUCKDB.execute("SET disabled_optimizers = 'statistics_propagation'")  # or it would answer some cases from the footer
    ours = partial(discarding, skep, "query", file, "-e")
    start = medians({"skep": ours("SELECT max(i) FROM t WHERE false")}, 15)["skep"]
    ratios = []
    yield "| Over twice as slow | skep, ms | DuckDB, ms |\n|---|---|---|"
    for hive, duckdb in cases():
        theirs = without_answer(partial(fetch, as_query(duckdb)))
        seconds = medians({"skep": ours(as_query(hive)), "DuckDB": theirs}, rounds)
        ratios.append(max(seconds["skep"] - start, 0.001) / seconds["DuckDB"])
        if ratios[-1] > 2:
            yield f"| `{hive}` | {(seconds['skep'] - start) * 1000:,.0f} | {seconds['DuckDB'] * 1000:,.0f} |"
    DUCKDB.execute("RESET disabled_optimizers")
    slow, mean = sum(ratio > 2 for ratio in ratios), geometric_mean(ratios)
    yield f"\n{slow} of {len(ratios)}. The geometric mean of skep's time over DuckDB's is {mean:.2f}."
