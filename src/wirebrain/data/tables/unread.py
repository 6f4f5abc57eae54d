"""Naming the formats that are not read, so that none is taken for text with separators."""

import re

from wirebrain.data.folders import suffix_of
from wirebrain.errors import FileError

_SAVE = "Save its table as CSV, xlsx or Parquet"
_UNPACK = "Unpack it first"
# What a file starts with, what it is, and the way out.
_STARTS = (
    (rb"%PDF-", "a PDF document", _SAVE),
    (rb"SQLite format 3", "an SQLite database", "Export a table from it as CSV"),
    (rb"\$FL[23]@", "an SPSS file", _SAVE),
    (rb"<stata_dta>|[\x72\x73][\x01\x02]\x01\x00", "a Stata file", _SAVE),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _SAVE),
    (rb"RD[XAB][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", _SAVE),
    (rb"\x89HDF\r\n|CDF[\x01\x02]", "an HDF5 or NetCDF file", _SAVE),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _SAVE),
    (rb"\x93NUMPY", "a NumPy file", "Load it in Python and give the array, or save it as CSV"),
    (rb"\x80[\x02-\x05]", "a Python pickle", "Load it in Python and give the table that it holds"),
    (rb"ARROW1\0|FEA1", "a Feather file", _SAVE),
    (rb"Obj\x01", "an Avro file", _SAVE),
    (rb".{4}Standard (?:Jet|ACE) DB", "an Access database", "Export a table from it as CSV"),
    (rb'.{4}\0{4}\{"', "a model, and not data", "Check the order of the files"),
    (rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar", "an archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP", "a picture", "Give a table"),
    (
        rb"RIFF.{4}(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\0|fLaC|\0\0\0.ftyp",
        "sound or video",
        "Give a table",
    ),
)
_TEXT_STARTS = (
    (r"(?i)<(?:!doctype html|html|table|head|body|meta)\b", "a web page", _SAVE),
    (r"<\?xml|<[\w:.-]+(?: [^<>]*)?>\s*<[\w!]", "XML", _SAVE),
    (r"\{\\rtf", "an RTF document", _SAVE),
    (r"(?im)(?:--.*\n|/\*.*\n|\n)*(?:create table|insert into|drop table) ", "SQL", _SAVE),
    (r"(?:---\n)?(?:\w+:\n *)?- \w+: .*\n +\w+: ", "YAML", "Save it as JSON or CSV"),
    (r"(?:[-+]?[\d.]+(?: \d+:[-+.\de]+)+ *\n){3}", "in LIBSVM's sparse format", _SAVE),
    (r"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself, with git lfs pull"),
    (r"FANN_F\w+_\d", "a FANN network, and not data", "Check the order of the files"),
)
_SUFFIXES = {
    ".numbers": "a Numbers document",
    ".npz": "a NumPy archive",
    **dict.fromkeys((".doc", ".docx", ".odt", ".pages"), "a text document"),
    **dict.fromkeys((".ppt", ".pptx", ".odp"), "a presentation"),
}


def _refuse(name: str, what: str, advice: str) -> None:
    raise FileError(f"{name} is {what}, which cannot be read as a table. {advice}.")


def refuse_by_name(name: str) -> None:
    """For the documents that are packed just as a workbook is."""
    if what := _SUFFIXES.get(suffix_of(name)):
        _refuse(name, what, _SAVE)


def refuse_by_bytes(name: str, start: bytes) -> None:
    for pattern, what, advice in _STARTS:
        if re.match(pattern, start, re.DOTALL):
            _refuse(name, what, advice)


def refuse_by_text(name: str, start: str) -> None:
    for pattern, what, advice in _TEXT_STARTS:
        if re.match(pattern, start):
            _refuse(name, what, advice)
