"""A file as the JSON that Deep Agents' `StoreBackend` keeps.

A large file is converted in pieces, since orjson reserves many times the size of what it is given.
"""

import base64
import binascii
import codecs
import io
import itertools
import re
from collections.abc import Iterator

import orjson

from jupyter_skills.skill.files import File
from jupyter_skills.sources.databases.blobs import PIECE_BYTES, pieces_of

# No quote within a JSON string is bare, so these match only keys.
_CONTENT = re.compile(rb'[{,] ?"content": ?"')
_CREATED = re.compile(rb'[{,] ?"created_at": ?"([ -!#-\[\]-~]*)"')
# Some of a JSON string, which ends between two characters.
_PIECE = re.compile(
    rb'(?:[^"\\]{1,1024}+[\x80-\xbf]*+|\\u[dD][89abAB]..\\u....|\\u....|\\.){1,512}+'
)


def encode(file: File, created_at: str, modified_at: str) -> Iterator[bytes]:
    """The pieces of a file's row."""
    is_text = _is_text(file.data)
    yield b'{"content":"'
    if is_text:
        for text in codecs.iterdecode(pieces_of(file.data), "utf-8"):
            yield orjson.dumps(text)[1:-1]
    else:
        yield from map(base64.b64encode, pieces_of(file.data))
    rest = {
        "encoding": "utf-8" if is_text else "base64",
        "created_at": created_at,
        "modified_at": modified_at,
        "executable": file.executable,
    }
    yield b'",' + orjson.dumps(rest)[1:]


def decode(row: bytes) -> File:
    """The file in a row. Raises `KeyError`, `TypeError` or `ValueError` if it holds none."""
    if len(row) > PIECE_BYTES and (key := _CONTENT.search(row)):
        return _decode_large(row, key.end())
    value = orjson.loads(row)
    content = value["content"]
    text = content if isinstance(content, str) else "\n".join(content)  # older rows
    data = base64.b64decode(text) if value.get("encoding") == "base64" else text.encode()
    return File(data, bool(value.get("executable")))


def created_at(row: bytes) -> str | None:
    found = _CREATED.search(row)
    return found[1].decode() if found else None


def _decode_large(row: bytes, start: int) -> File:
    ends = [start]
    while piece := _PIECE.match(row, ends[-1]):
        ends.append(piece.end())
    value = orjson.loads(row[:start] + row[ends[-1] :])
    if value["content"]:
        raise ValueError("What was cut out is not the content")
    is_base64 = value.get("encoding") == "base64"
    content: bytes | memoryview = memoryview(row)[start : ends[-1]]
    if not is_base64 or row.find(b"\\", start, ends[-1]) >= 0:
        text = io.BytesIO()
        for begin, end in itertools.pairwise(ends):
            text.write(orjson.loads(b'"%b"' % row[begin:end]).encode())
        content = text.getvalue()
    data = binascii.a2b_base64(content) if is_base64 else bytes(content)
    return File(data, bool(value.get("executable")))


def _is_text(data: bytes) -> bool:
    try:
        for _ in codecs.iterdecode(pieces_of(data), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return b"\0" not in data  # PostgreSQL's JSON has no NUL
