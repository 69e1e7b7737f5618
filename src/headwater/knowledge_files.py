"""Reading knowledge from a file."""

import tomllib
from dataclasses import fields
from pathlib import Path

from charset_normalizer import from_bytes

from headwater.errors import HeadwaterError, unknown
from headwater.files import PathLike
from headwater.knowledge import Knowledge


def read_knowledge(path: PathLike) -> Knowledge:
    """Read a TOML file whose keys are the parameters of `Knowledge`."""
    try:
        entries = tomllib.loads(str(from_bytes(Path(path).expanduser().read_bytes()).best() or ""))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise HeadwaterError(f"Cannot read the knowledge in {path}: {error}.") from None
    keys = [field.name for field in fields(Knowledge)]
    for key in entries:
        if key not in keys:
            raise unknown(f"key in {path}:", key, keys)
    return Knowledge(**entries)
