"""The contents of files to be read, and of what was read from them."""

import csv
import io
import zipfile

import openpyxl

from offenselab.tabular.cells import cell_text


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


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def table(found):
    posts, rows = found
    return [posts.columns, *([cell_text(cell) for cell in row.cells] for row in rows)]


def texts(found):
    posts, rows = found
    return list(map(posts.text, rows))
