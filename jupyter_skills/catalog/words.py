"""The words by which skills are searched and compared."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing

from jupyter_skills.errors import UnavailableError

# Thai, Japanese, Chinese and Korean are taken by pairs of characters, which needs no dictionary.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_FILLER_TEXT = """
    a about after all also am an and any are as at be been but by can could d did do does for from
    get give had has have he help her here him his how i if in into is it its just let like ll m me
    my need of on or our out please re s she should so some t than that the their them then there
    these they this those to up us use used ve want was we were what when where which who why will
    with would you your
    一下 一个 什么 使用 可以 如何 帮我 怎么 我们 用户 这个 需要 的 了 吗 和 我 请
"""
_FILLER = frozenset(_FILLER_TEXT.split())


def words(text: str, *, ends: bool = False) -> list[str]:
    """Split text into words in lower case, less those that say nothing about its subject.

    With `ends`, the last character of an unspaced run is a word too, so that each begins one.
    """
    if text.isascii():
        return [word for word in _ASCII_WORD.findall(text.lower()) if word not in _FILLER]
    found = []
    for run, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        found += [run[at : at + 2] for at in range(len(run) - 1 + ends)] or [run or word]
    return [word for word in found if word not in _FILLER]


def is_half(word: str) -> bool:
    """Whether the word is one character of a script that is taken by pairs."""
    return bool(re.fullmatch(f"[{_UNSPACED}]", word))


def text_table(*columns: str) -> sqlite3.Connection:
    """Make a database in memory whose FTS5 table `texts` ignores accents and English endings."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    try:
        definition = f"{', '.join(columns)}, tokenize='porter unicode61'"
        database.execute(f"CREATE VIRTUAL TABLE texts USING fts5({definition})")
    except sqlite3.OperationalError as error:
        database.close()
        message = f"This Python's SQLite cannot search text ({error}). Use one that has FTS5."
        raise UnavailableError(message) from None
    return database


def stems(vocabulary: Iterable[str]) -> dict[str, str]:
    """Give each word the form that it shares with its plural and its other endings."""
    found = {word: word for word in vocabulary}
    listed = [word for word in found if word.isascii() and word.isalpha()]
    with closing(text_table("word")) as database:
        database.executemany("INSERT INTO texts(rowid, word) VALUES (?, ?)", enumerate(listed))
        database.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(texts, instance)")
        rows = database.execute("SELECT doc, term FROM terms")
        return found | {listed[number]: stem for number, stem in rows}
