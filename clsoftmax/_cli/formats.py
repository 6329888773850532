"""The formats that are written, and those that are known only so as to be refused by name."""

import os
import re

DELIMITERS = {"text": " ", "csv": ",", "tsv": "\t"}

_FOREIGN = {  # How their files start, and how their names end.
    "a zip archive, such as .npz or .xlsx": (rb"PK\x03\x04", ".npz .zip .pt .pth .xlsx .ods"),
    "a gzip file": (rb"\x1f\x8b", ".gz .tgz"),
    "a compressed file": (rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd", ".bz2 .xz .zst"),
    "a pickle": (rb"\x80[\x02-\x05]", ".pkl .pickle"),
    "an Excel workbook": (rb"\xd0\xcf\x11\xe0", ".xls"),
    "a Parquet or Arrow file": (rb"PAR1\x15|ARROW1\0", ".parquet .arrow .feather"),
    "an HDF5 or MATLAB file": (rb"\x89HDF|MATLAB ... MAT-file", ".h5 .hdf5 .mat"),
    "a safetensors file": (rb'(?s).{4}\0{4}\{"', ".safetensors"),
    "a JSON object": (rb'\s*(?:\[\s*)?\{\s*"', ".json .jsonl"),
}


def format_named(path: str | None) -> str:
    """One of `DELIMITERS`, or npy, or what a foreign format is."""
    suffix = os.path.splitext(path or "")[1].lower()
    foreign = (kind for kind, (_, suffixes) in _FOREIGN.items() if suffix in suffixes.split())
    return suffix[1:] if suffix in (".npy", ".csv", ".tsv") else next(foreign, "text")


def foreign_format_of(start: bytes) -> str | None:
    return next((kind for kind, (magic, _) in _FOREIGN.items() if re.match(magic, start)), None)
