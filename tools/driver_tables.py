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


DESCRIPTOR_BYTES = 384
MASK_BITS = 256
MASK_RUNS = 3
POSITIONS = ("valid_bit", "type_bit", "cluster_byte", "cooperative_byte")


def check_pair(where: str, value: object, high: int) -> list[int]:
    if not isinstance(value, list) or len(value) != 2:
        raise DataError(f"{where} is {value!r}; it must be a pair of numbers")
    return [check_integer(where, each, 0, high) for each in value]


def layout_in_c(where: str, entry: object) -> str:
    required = ("name", "capabilities", "version_byte", "versions", "mask")
    table = check_keys(where, entry, required, POSITIONS)
    name = check_text(f"{where}: name", table["name"], r"[\w-]{1,15}", "a word such as V04_00")
    where = f"{where} {name}"
    bits = DESCRIPTOR_BYTES * 8
    if not isinstance(table["mask"], list):
        raise DataError(f"{where}: mask is {table['mask']!r}; it must be a list of pairs")
    runs = [check_pair(f"{where}: mask", run, bits) for run in table["mask"]]
    total = sum(count for _, count in runs)
    if len(runs) > MASK_RUNS or total > MASK_BITS or any(sum(run) > bits for run in runs):
        raise DataError(f"{where}: mask may have {MASK_RUNS} runs and {MASK_BITS} bits in all")
    if len({key in table for key in POSITIONS[1:]}) > 1:
        raise DataError(f"{where} must have all of {', '.join(POSITIONS[1:])}, or none")
    numbers = [
        *check_pair(f"{where}: capabilities", table["capabilities"], 999),
        check_integer(f"{where}: version_byte", table["version_byte"], 0, DESCRIPTOR_BYTES - 1),
        *check_pair(f"{where}: versions", table["versions"], 255),
        total,
    ]
    for key in POSITIONS:
        high = bits - 3 if key.endswith("bit") else DESCRIPTOR_BYTES - 6
        numbers.append(check_integer(f"{where}: {key}", table.get(key, -1), -1, high))
    mask = ", ".join(f"{{{first}, {count}}}" for first, count in runs or [[0, 0]])
    return f"    {{{c_string(name)}, {', '.join(map(str, numbers))}, {{{mask}}}}},"


def launch_layouts(path: Path) -> str:
    table = check_keys(str(path), load(path), ("oldest_driver", "layout"))
    where = f"{path}: layout"
    rows = [layout_in_c(where, entry) for entry in check_list(where, table["layout"])]
    oldest = driver_number(f"{path}: oldest_driver", table["oldest_driver"])
    lines = ["const struct shim_launch_layout shim_launch_layouts[] = {", *rows, "};"]
    lines.append(f"const size_t shim_launch_layout_count = {len(rows)};")
    lines.append(f"const int shim_oldest_hookable_driver = {oldest};")
    return c_file("data/launch-layouts.toml", "driver/launch_layout.h", lines)
