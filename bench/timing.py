"""Times contenders in turn, once they agree on the answer."""

import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Rows = list[str]
Contender = Callable[[], Rows]


def as_lines(rows: Iterable[Sequence[object]]) -> Rows:
    return sorted("\t".join(map(str, row)) for row in rows)


def remove(output: Path) -> None:
    if output.is_dir():
        shutil.rmtree(output)
    else:
        output.unlink()


def medians(
    contenders: Mapping[str, Contender],
    rounds: int,
    outputs: Mapping[str, Path] | None = None,
    same: Callable[[str, Rows, Rows], bool] = lambda _, ours, theirs: ours == theirs,
) -> dict[str, float]:
    """Returns each contender's median time in seconds.

    An untimed first round warms each one up and checks its answer. The runs are interleaved, so that drift affects all equally.
    Before each run its output is removed and the disk is synced, so that it does not wait for another contender's writes.
    """
    answers = {name: run() for name, run in contenders.items()}
    if not all(same(name, answers["skep"], answer) for name, answer in answers.items()):
        raise SystemExit(f"the answers differ: {answers}")
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            if outputs:
                remove(outputs[name])
                os.sync()
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


@dataclass
class Result:
    """One measurement. The speedup is the time of the fastest other contender divided by skep's, and target is its minimum."""

    title: str
    target: float
    seconds: dict[str, float]
    note: str = ""

    @property
    def others(self) -> list[tuple[str, float]]:
        return sorted(((name, seconds) for name, seconds in self.seconds.items() if name != "skep"), key=lambda other: other[1])

    @property
    def speedup(self) -> float:
        return self.others[0][1] / self.seconds["skep"]

    @property
    def met(self) -> bool:
        return self.speedup >= self.target

    def row(self) -> str:
        others = "; ".join(f"{name} {seconds * 1000:,.0f}" for name, seconds in self.others)
        cells = [self.title + (f" ({self.note})" if self.note else ""), f"{self.seconds['skep'] * 1000:,.0f}", others]
        return f"| {' | '.join(cells)} | {self.speedup:.2f} | {self.target:.2f}{'' if self.met else ', missed'} |"


HEADER = "| Work | skep, ms | Against, ms | Lead | Target |\n|---|---|---|---|---|"
