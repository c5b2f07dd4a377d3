"""What the table compilers share: checked reading of TOML, and C literals."""

import json
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

Table = dict[str, Any]


class DataError(Exception):
    """A data file breaks a rule."""


def load(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DataError(f"{path}: {error}") from error


def check_keys(
    where: str, table: object, required: Collection[str], optional: Collection[str] = ()
) -> Table:
    if not isinstance(table, dict):
        raise DataError(f"{where} is {table!r}; it must be a table")
    allowed = [*required, *optional]
    for key in table:
        if key not in allowed:
            raise DataError(f"{where} has the unknown key {key!r}; use {', '.join(allowed)}")
    for key in required:
        if key not in table:
            raise DataError(f"{where} lacks {key!r}; add it")
    return table


def check_text(where: str, value: object, pattern: str = r".+", form: str = "text") -> str:
    """Returns the value on one line."""
    text = " ".join(value.split()) if isinstance(value, str) else None
    if text is None or not re.fullmatch(pattern, text):
        raise DataError(f"{where} is {value!r}; write it in quotes as {form}")
    return text


def check_list(where: str, value: object) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise DataError(f"{where} is {value!r}; it must be a list of at least one item")
    return value


def check_integer(where: str, value: object, low: int, high: int, step: int = 1) -> int:
    if type(value) is not int or not low <= value <= high or value % step:
        raise DataError(f"{where} is {value!r}; use a multiple of {step} from {low} to {high}")
    return value


def c_string(text: str | None) -> str:
    if text is None:
        return "NULL"
    return json.dumps(text, ensure_ascii=False).replace("??", "?\\?")


def c_file(source: str, header: str, lines: list[str]) -> str:
    top = [
        f"/* Made by tools/generate.py from {source}. Do not edit. */",
        "// clang-format off",
        f'#include "{header}"',
        "",
    ]
    return "\n".join(top + lines) + "\n"
