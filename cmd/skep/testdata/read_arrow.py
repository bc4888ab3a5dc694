"""Prints each column of one Arrow file as pyarrow reads it and as Polars does, and then the ends of several streams in one file."""

import sys

import polars
import pyarrow.ipc

table = pyarrow.ipc.open_file(sys.argv[1]).read_all()
table.validate(full=True)
for field, column, series in zip(table.schema, table.columns, polars.read_ipc(sys.argv[1]), strict=True):
    print(f"{field.name}\n  pyarrow {field.type} {column.to_pylist()}\n  Polars  {series.dtype} {series.to_list()}")

with pyarrow.OSFile(sys.argv[2]) as source:
    while source.tell() < source.size():
        table = pyarrow.ipc.open_stream(source).read_all()
        table.validate(full=True)
        print(table.num_rows, table.column_names, table.to_pylist()[-2:])
