"""Large values, which are written in pieces, as SQLite makes two copies of one that comes whole."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

PIECE_BYTES = 3 * 2**18
"""A multiple of three, so that the Base64 of the pieces is that of the whole."""


class Blob(NamedTuple):
    """A parameter of a statement that inserts one row. It is the value of `column` in `table`."""

    table: str
    column: str
    pieces: Callable[[], Iterable[bytes]]
    """Gives the same content each time."""


def pieces_of(data: bytes) -> Iterator[bytes]:
    return (data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))


def as_parameter(table: str, column: str, data: bytes | None) -> Blob | bytes | None:
    """The data itself, or a `Blob` if it is large."""
    if data is None or len(data) <= PIECE_BYTES:
        return data
    return Blob(table, column, lambda: pieces_of(data))


def joined(parameters: Sequence[object]) -> list[object]:
    """The parameters, with the content of each `Blob` in its place."""
    return [b"".join(each.pieces()) if isinstance(each, Blob) else each for each in parameters]


def execute(connection: sqlite3.Connection, sql: str, parameters: Sequence[object]) -> list[Any]:
    """Run a statement that may have blobs among its parameters, and return its rows."""
    plain = [b"" if isinstance(each, Blob) else each for each in parameters]
    with closing(connection.execute(sql, plain)) as cursor:
        rows, row = cursor.fetchall(), cursor.lastrowid or 0
    if blobs := [each for each in parameters if isinstance(each, Blob)]:
        rooms = ", ".join(f"{blob.column} = zeroblob(?)" for blob in blobs)
        sizes = [sum(map(len, blob.pieces())) for blob in blobs]
        connection.execute(f"UPDATE {blobs[0].table} SET {rooms} WHERE rowid = ?", [*sizes, row])
    for table, column, pieces in blobs:
        with connection.blobopen(table, column, row) as stream:
            for piece in pieces():
                stream.write(piece)
    return rows
