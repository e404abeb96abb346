"""The text of a file that a run made: plain text, a workbook, a PDF, a document or slides."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from xml.etree import ElementTree

MAX_UNPACKED_BYTES = 20 * 2**20
MAX_ROWS, MAX_COLUMNS, MAX_PAGES = 10_000, 200, 200

_TEXT_PARTS = re.compile(
    r"content\.xml|word/(document|footnotes|comments|header\d*|footer\d*)\.xml"
    r"|ppt/(slides|notesSlides)/\w+\.xml"
)
_log = logging.getLogger(__name__)


def text_of(name: str, data: bytes, limit: int, *, note: bool = True) -> str:
    """At most about `limit` characters of a file. With `note`, it says what it cannot show."""
    suffix, text = PurePosixPath(name).suffix.lower(), io.StringIO()
    try:
        for piece in _READERS.get(suffix, _plain)(data):
            if text.write(piece) and text.tell() > limit:
                return text.getvalue()[:limit] + "\n(The rest is left out.)" * note
    except Exception as error:  # a model made this file, and each parser has errors of its own
        _log.info("%s cannot be read as text: %s", name, error)
        cause = f"not a readable {suffix} file: {error}" if suffix in _READERS else "not text"
        text.write(f"({len(data):,} bytes, {cause})" * note)
    return text.getvalue()


def _plain(data: bytes) -> Iterator[str]:
    if b"\0" in data:
        raise ValueError("it holds a NUL")
    yield data.decode("utf-8-sig", errors="replace")


def _pdf(data: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    pages = PdfReader(io.BytesIO(data)).pages
    for number, page in enumerate(islice(pages, MAX_PAGES), 1):
        yield f"[Page {number} of {len(pages)}]\n{page.extract_text()}\n"


def _workbook(data: bytes) -> Iterator[str]:
    """Each cell by its address. A formula comes with its value, if the file holds that."""
    from openpyxl import load_workbook

    _archive(data)
    books = (load_workbook(io.BytesIO(data), True, data_only=only) for only in (False, True))
    for sheets in zip(*(book.worksheets for book in books), strict=True):
        yield f"[Sheet {sheets[0].title}]\n"
        grids = (islice(sheet.iter_rows(max_col=MAX_COLUMNS), MAX_ROWS) for sheet in sheets)
        for written, computed in zip(*grids, strict=True):
            cells = [
                f"{cell.coordinate}: {cell.value}"
                + f" → {result.value}" * (result.value not in (None, cell.value))
                for cell, result in zip(written, computed, strict=True)
                if cell.value is not None
            ]
            yield " | ".join(cells) + "\n" * bool(cells)


def _paragraphs(data: bytes) -> Iterator[str]:
    """Word, PowerPoint and OpenDocument all keep text in elements named `p` or `h`."""
    archive = _archive(data)
    parts = filter(_TEXT_PARTS.fullmatch, archive.namelist())
    for part in sorted(parts, key=lambda part: (re.sub(r"\d", "", part), len(part), part)):
        yield f"[{PurePosixPath(part).stem}]\n"
        for element in ElementTree.fromstring(archive.read(part)).iter():
            if element.tag.endswith(("}p", "}h")) and (text := "".join(element.itertext())):
                yield f"{text}\n"


def _archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"unpacked, it is past the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
    return archive


_READERS = {
    ".pdf": _pdf,
    **dict.fromkeys([".xlsx", ".xlsm"], _workbook),
    **dict.fromkeys([".docx", ".pptx", ".odt", ".ods", ".odp"], _paragraphs),
}
