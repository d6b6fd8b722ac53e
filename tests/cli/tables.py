"""Reads and writes tables without the product."""

import csv
import io
from pathlib import Path

import openpyxl
import polars as pl


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text, newline=""))]


def lines(text):
    """` / ` starts a new line."""
    return text.replace(" / ", "\n") + "\n"


def sheet(rows, change=lambda sheet: None, path="in.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return Path(path)


def table(text):
    return pl.read_csv(io.StringIO(text), infer_schema=False)
