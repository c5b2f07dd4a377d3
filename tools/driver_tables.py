"""Validates the tables of the driver's private layouts and compiles them to C."""

from pathlib import Path

from tables import (
    DataError,
    c_file,
    c_string,
    check_integer,
    check_keys,
    check_list,
    check_text,
    load,
)

PLATFORMS = ("x86-64", "jetson")


def driver_number(where: str, value: object) -> int:
    major, minor = check_text(where, value, r"\d+\.\d+", "a version such as 12.4").split(".")
    return int(major) * 1000 + int(minor) * 10


def stream_offsets(path: Path) -> str:
    table = check_keys(str(path), load(path), ("flagged_since", "landmark_since", *PLATFORMS))
    flagged_since = driver_number(f"{path}: flagged_since", table["flagged_since"])
    landmark_since = driver_number(f"{path}: landmark_since", table["landmark_since"])
    rows: list[str] = []
    for platform in PLATFORMS:
        where = f"{path}: {platform}"
        for entry in check_list(where, table[platform]):
            check_keys(where, entry, ("drivers", "offset"), ("architecture",))
            offset = check_integer(f"{where}: offset", entry["offset"], 4, 0x1000, step=4)
            architecture = entry.get("architecture")
            if architecture is not None:
                check_text(f"{where}: architecture", architecture, r"sm_\d+", "sm_62 or the like")
            for name in check_list(f"{where}: drivers", entry["drivers"]):
                driver = driver_number(f"{where}: drivers", name)
                layout = "SHIM_FIELD_FLAGGED" if driver >= flagged_since else "SHIM_FIELD_TWO_WORDS"
                row = (
                    f"    {{{driver}, {c_string(platform)}, {c_string(architecture)}, "
                    f"{{{offset:#x}, {layout}}}, {str(driver >= landmark_since).lower()}}},"
                )
                if row in rows:
                    raise DataError(f"{where} lists {offset:#x} twice for {name}; remove one")
                rows.append(row)
    lines = ["const struct shim_field_row shim_field_rows[] = {", *rows, "};"]
    lines.append(f"const size_t shim_field_row_count = {len(rows)};")
    return c_file("data/stream-offsets.toml", "driver/stream_field.h", lines)
