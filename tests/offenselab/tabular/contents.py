"""The contents of files to be read, and of what was read from them."""

import csv
import io

import openpyxl

from offenselab.tabular import cell_text


def delimited(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def table(found):
    posts, rows = found
    return [posts.columns, *([cell_text(cell) for cell in row.cells] for row in rows)]


def texts(found):
    posts, rows = found
    return [cell_text(row.cells[posts.text_column]) for row in rows]
