"""Sound inputs for each target, from which the mutations start."""

import datetime
import decimal
import gzip
import io
import json
import pickle
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from tests.fuzz.targets import bundled
from tests.offenselab.tabular.contents import delimited, workbook

_STORED = Path(__file__).parents[1] / "stored"
_ROWS = [["id", "text", "label"], [1, 'a "café", so', "ok"], [0, "two\nlines", "rude"]]
_ROWS += [[1, "=1+1", "ok"]]


def seeds(target: str) -> list[bytes]:
    if target == "model":
        linear = ("format_1/nb", "format_1/svm", "format_1/ensemble", "format_1_decisions/svm")
        return [bundled_folder(_STORED / name / "model") for name in linear]
    makers = {"json": _json, "xlsx": _workbooks, "parquet": _parquet, "paddle": _paddle}
    makers["torch"] = _torch
    found = makers.get(target, _texts)()
    return found + [gzip.compress(each, mtime=0) for each in found if target == "gzip"]


def bundled_folder(folder: Path) -> bytes:
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return bundled({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})


def _texts() -> list[bytes]:
    texts = [delimited(_ROWS, delimiter=separator) for separator in ",;\t|"]
    texts += ["Title\n\n" + texts[0], delimited(_ROWS[1:]), "__label__ok a b\n__label__rude c\n"]
    texts += ["text,label\na,\"['ok', 'rude']\"\nb,[]\nc,0.5\nd,ok#rude\n", "one post\ntwo\n"]
    return [text.encode(codec) for text in texts for codec in ("utf-8", "cp1252", "utf-16")]


def _json() -> list[bytes]:
    rows = [dict(zip(_ROWS[0], row, strict=True)) for row in _ROWS[1:]]
    rows.append({"text": "a", "label": ["ok", "rude"], "more": {"a": [1.5, None], "b": True}})
    texts = ["\n".join(map(json.dumps, rows)), json.dumps(rows), json.dumps({"a": rows}, indent=1)]
    return [text.encode() for text in texts]


def _workbooks() -> list[bytes]:
    moment = datetime.datetime(2020, 1, 2, 3, 4)
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([*_ROWS, [moment, True, 0.5]]):
            sheet.write_row(number, 0, row)
        sheet.write_array_formula("A7:A8", "{=A2:A3}")
        book.add_worksheet("other").hide()
    packed = [file.getvalue(), workbook(a=[*_ROWS, [moment, datetime.timedelta(1), "ok"]])]
    archives = [zipfile.ZipFile(io.BytesIO(each)) for each in packed]
    parts = [{n: each.read(n) for n in each.namelist() if "theme" not in n} for each in archives]
    return [*map(bundled, parts), packed[0]]


def _parquet() -> list[bytes]:
    others = [
        pa.array([1, 2], pa.timestamp("ns", "Europe/Oslo")),
        pa.array([1, 2], pa.time64("ns")),
        pa.array([1, None], pa.duration("ns")),
        pa.array([1, 2**30], pa.date32()),
        pa.array([decimal.Decimal("1.50"), None]),
        pa.array([b"\xff", b""]),
        pa.array([0.1, float("inf")], pa.float32()),
        pa.array([{"a": [1, 2]}, None]),
        pa.array([[(1, "a")], []], pa.map_(pa.int8(), pa.string())),
        pa.array(["a", "a"]).dictionary_encode(),
    ]
    names = {"info": {"features": {"label": {"names": ["ok", "rude"]}}}}
    found = []
    for number, other in enumerate(others):
        columns = {"text": ["a b", "c"], "label": [0, 1], "id": other}
        table = pa.table(columns, metadata={"huggingface": json.dumps(names)})
        pq.write_table(table, file := io.BytesIO(), compression="none", store_schema=number % 3 < 2)
        found.append(file.getvalue())
    return found


def _paddle() -> list[bytes]:
    array = np.ones((2, 3), "<f4")
    tensor = struct.pack("<IQIi", 0, 0, 0, 6) + bytes([8, 5, 16, 2, 16, 3]) + array.tobytes()
    return [tensor, *(pickle.dumps({"a": array}, protocol) for protocol in (2, 4))]


def _torch() -> list[bytes]:
    with tarfile.open(_STORED.with_name("encoders") / "folders.tar.xz") as archive:
        return [archive.extractfile(each).read() for each in archive if each.name.endswith(".bin")]
