"""Reads an Arrow stream from standard input, and prints each customer's total."""

import sys

import polars

sales = polars.read_ipc_stream(sys.stdin.buffer)
for customer, total in sales.group_by("Customer").agg(polars.sum("Amount")).sort("Customer").rows():
    print(customer, total)
