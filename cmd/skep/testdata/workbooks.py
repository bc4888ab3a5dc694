"""With write, makes workbooks and Arrow files as other programs do. With a file's name, prints a workbook as they read it."""

import datetime as dt
import sys
from decimal import Decimal

import openpyxl
import polars as pl
import pyarrow as pa
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from pyarrow import feather


def write_report() -> None:
    with xlsxwriter.Workbook("report.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Sales")
        sheet.merge_range("B1:F1", "Quarterly report")
        sheet.write_row("B3", ["Region", "Zip Code", "Sold On", "Price (€)", "Count"])
        sheet.merge_range("B4:B5", "North")
        sheet.write_row("C4", ["1E5", dt.date(2024, 3, 1), 1.1])
        sheet.write_row("C5", ["12345", dt.date(2024, 3, 2), 0.05])
        sheet.write_row("B7", ["South", "1.10", dt.date(2024, 3, 3), 1234.5, 123456789012345])
        sheet.write_formula("F4", "=1+1", None, 2)
        sheet.write_formula("F5", "=NA()", None, "#N/A")
        sheet.write_row("B9", ["Total", None, None, 1235.65])


def write_two_sheets() -> None:
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    for sheet, rows in [(book.active, [["id"], [1]]), (book.create_sheet("Days"), [["id", "day"], [2, dt.date(1904, 1, 2)]])]:
        for row in rows:
            sheet.append(row)
    book.save("two.xlsx")


def write_arrow() -> None:
    columns = {
        "userId": pa.array([2**64 - 1, None], pa.uint64()),
        "kind": pa.array(["a", None]).dictionary_encode(),
        "run": pa.RunEndEncodedArray.from_arrays([2], [1.5]),
        "at": pa.array([-1, None], pa.timestamp("ms", "UTC")),
        "day": pa.array([dt.date(1969, 12, 31), None], pa.date64()),
        "time": [dt.time(1, 2, 3), None],
        "small": pa.array([Decimal("-1.50"), None], pa.decimal32(5, 2)),
        "wide": pa.array([Decimal("-" + "9" * 40), None], pa.decimal256(50, 0)),
        "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
        "geo": [{"zipCode": [1, None]}, None],
        "pair": pa.array([[1, 2], None], pa.list_(pa.uint8(), 2)),
        "either": pa.UnionArray.from_dense(pa.array([0, 1], pa.int8()), pa.array([0, 0], pa.int32()), [pa.array([1]), pa.array(["b"])]),
        "nothing": [None, None],
    }
    feather.write_feather(pa.table(columns), "types.feather", compression="zstd", chunksize=1)
    frame = pl.DataFrame({"s": ["over twelve bytes", None], "c": pl.Series(["a", "b"], dtype=pl.Categorical), "l": [[1], []]})
    frame.write_ipc("polars.arrow")
    frame.write_ipc_stream("polars.arrows", compression="lz4")


if sys.argv[1] == "write":
    write_report()
    write_two_sheets()
    write_arrow()
else:
    for cells in openpyxl.load_workbook(sys.argv[1]).active.iter_rows():
        print(*(f"{cell.data_type}:{cell.value!s}" for cell in cells), sep="|")
    print(pl.read_excel(sys.argv[1]).dtypes)
