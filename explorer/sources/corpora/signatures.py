"""What kind of file this is, by how it starts."""

import re
import zipfile

from explorer.sources.corpora.context import NotText

_READ = {
    "gzip": rb"\x1f\x8b\x08",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "lz4": rb"\x04\x22\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar[\x00 ]",
    "arrow": rb"PAR1[\x00-\x08\x15-\x1f]|ARROW1\x00|FEA1\x00|\xff\xff\xff\xff..\x00\x00",
    "office": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",  # before 2007, and any that is locked
}
_AS_TEXT = "Save its text as a .txt file."
_NOT_READ = {
    rb"SQLite format 3\x00": ("an SQLite database", "Export a table as CSV, or in Python give a cursor."),
    rb".{8}DUCK[^ -~]": ("a DuckDB database", "Export a table as Parquet."),
    rb"%PDF-\d": ("a PDF", _AS_TEXT),
    rb"\{\\rtf\d": ("an RTF document", _AS_TEXT),
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07": ("a 7z or RAR archive", "Unpack it first."),
    rb"\x80[\x02-\x05]": ("a Python pickle", "Loading one can run code, so load it yourself and save it as Parquet."),
    rb"\x93NUMPY": ("a NumPy array", "Save its texts as JSON Lines."),
    rb"\x89HDF\r\n": ("an HDF5 file", "Save its table as Parquet."),
    rb"Obj\x01": ("an Avro file", "Save it as Parquet."),
    rb"ORC[\x00-\x08\x11-\x1f]": ("an ORC file", "Save it as Parquet."),
    rb"<stata_dta>|\$FL[23]@": ("a Stata or SPSS file", "Save it as CSV."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": ("an image", ""),
    rb"RIFF....(WAVE|WEBP|AVI )|ID3[\x02-\x04]|OggS\x00|fLaC[\x00\x80]|\x00...ftyp": ("a media file", ""),
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin"}
_DOCUMENT_MEMBERS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "META-INF/container.xml": "an EPUB book",
    "content.xml": "an OpenDocument text or presentation",
    "Index/Document.iwa": "a Numbers or Pages document",
}
# A file with such a name and no such start is damaged, and no text.
PROMISED_BY_SUFFIX = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".arrow", ".feather"), "Arrow"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".ods"), "a workbook"),
    ".zip": "a zip",
}


def kind_of(start: bytes, name: str) -> str | None:
    r"""None for what may be text. Raises NotText for a format that is known and not read.

    >>> kind_of(b"\x1f\x8b\x08\x00", "a.txt"), kind_of(b"PAR1 is a protein.", "a.txt")
    ('gzip', None)
    """
    for pattern, (what, advice) in _NOT_READ.items():
        if re.match(pattern, start, re.DOTALL):
            raise NotText(name, what, advice)
    return next((kind for kind, pattern in _READ.items() if re.match(pattern, start, re.DOTALL)), None)


def is_workbook(archive: zipfile.ZipFile, name: str) -> bool:
    """Office files are zips. Raises NotText for one that is no workbook."""
    members = set(archive.namelist())
    has_type = "mimetype" in members
    if members & _WORKBOOK_MEMBERS or (has_type and b"spreadsheet" in archive.open("mimetype").read(100)):
        return True
    for member, what in _DOCUMENT_MEMBERS.items():
        if member in members and (has_type or member != "content.xml"):
            raise NotText(name, what, _AS_TEXT)
    return False
