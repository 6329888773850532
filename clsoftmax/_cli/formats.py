"""The formats that are written, and those that are known only so as to be refused by name."""

import os

DELIMITERS = {"text": " ", "csv": ",", "tsv": "\t"}

# What each is, how its files start, and how their names end.
_FOREIGN = (
    ("a zip archive, such as .npz, .pt or .xlsx", b"PK\3\4", ".npz .zip .pt .pth .xlsx .ods"),
    ("a gzip file", b"\x1f\x8b", ".gz .tgz"),
    ("a bzip2 file", b"BZh9", ".bz2"),
    ("an xz file", b"\xfd7zXZ", ".xz"),
    ("a Zstandard file", b"\x28\xb5\x2f\xfd", ".zst"),
    ("a pickle", (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"), ".pkl .pickle"),
    ("an Excel workbook", b"\xd0\xcf\x11\xe0", ".xls"),
    ("a Parquet or Arrow file", (b"PAR1\x15", b"ARROW1\0"), ".parquet .arrow .feather"),
    (
        "an HDF5 or MATLAB file",
        (b"\x89HDF", b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
        ".h5 .hdf5 .mat",
    ),
    ("a safetensors file", (), ".safetensors"),
    ("JSON", (), ".json .jsonl"),
)


def format_named(path: str | None) -> str:
    """One of `DELIMITERS`, or npy, or what a foreign format is."""
    suffix = os.path.splitext(path or "")[1].lower()
    if suffix in (".npy", ".csv", ".tsv"):
        return suffix[1:]
    return next((kind for kind, _, suffixes in _FOREIGN if suffix in suffixes.split()), "text")


def foreign_format_of(start: bytes) -> str | None:
    return next((kind for kind, signature, _ in _FOREIGN if start.startswith(signature)), None)
