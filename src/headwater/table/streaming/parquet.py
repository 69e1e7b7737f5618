"""A Parquet file, or a folder of them, as parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import pyarrow as pa

from headwater.errors import HeadwaterError
from headwater.table.formats import PARQUET, naming
from headwater.table.streaming.parts import BATCH_CELLS, is_text, require_same_columns

if TYPE_CHECKING:  # It loads clients of cloud storage, which a run on another format can spare.
    import pyarrow.parquet as pq

_PART_CELLS = 32_000_000
# Longer batches of a narrow table are no quicker, and every thread holds a few copies of one.
_BATCH_ROWS = 1 << 15
_BUFFER_BYTES = 1 << 16


@dataclass(frozen=True)
class ParquetPart:
    """Some row groups of a file."""

    path: Path
    footer: "pq.FileMetaData"
    groups: tuple[int, ...]
    #: The columns that folders named like ``site=north`` stand for.
    keys: dict[str, str]

    @property
    def name(self) -> str:
        return str(self.path)

    def count(self) -> int:
        return sum(self.footer.row_group(group).num_rows for group in self.groups)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        stored = None if columns is None else [name for name in columns if name not in self.keys]
        width = len(stored or ()) or self.footer.num_columns
        rows = min(max(BATCH_CELLS // width, 1), _BATCH_ROWS)
        import pyarrow.parquet as pq

        # A first pass must see the stored types. Later ones need not spell out each label.
        schema, wanted = self.footer.schema.to_arrow_schema(), set(stored or ())
        labelled = [field.name for field in schema if field.name in wanted and is_text(field.type)]
        with (
            naming(self.path),
            pa.OSFile(self.name) as source,
            pq.ParquetFile(
                source,
                metadata=self.footer,
                read_dictionary=labelled,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
            ) as file,
        ):
            for batch in file.iter_batches(rows, self.groups, stored, use_threads=False):
                for key, label in self.keys.items():
                    batch = batch.append_column(key, pa.repeat(label, len(batch)))
                yield batch.replace_schema_metadata()


def parquet_parts(source: Path) -> list[ParquetPart]:
    import pyarrow.parquet as pq

    parts: list[ParquetPart] = []
    first = None
    for path in _files(source) if source.is_dir() else [source]:
        with naming(path), pa.OSFile(str(path)) as file:
            footer = pq.read_metadata(file)
        schema = footer.schema.to_arrow_schema()
        folders = (unquote(name).partition("=") for name in path.relative_to(source).parts[:-1])
        keys = {
            key: "" if label == "__HIVE_DEFAULT_PARTITION__" else label
            for key, equals, label in folders
            if equals and key not in schema.names
        }
        schema = pa.schema([*schema, *((key, pa.string()) for key in keys)])
        first = first or (str(path), schema)
        require_same_columns(str(path), schema, *first)
        parts += [ParquetPart(path, footer, groups, keys) for groups in _runs_of_groups(footer)]
    if not parts:
        raise HeadwaterError(
            f"Cannot read {source}: it holds no rows in Parquet files. Give a table's file, or a "
            "folder of .parquet files."
        )
    return parts


def _files(folder: Path) -> list[Path]:
    """In order of their names. Writers mark their own bookkeeping with a leading _ or dot."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PARQUET
        and path.is_file()
        and not any(name.startswith(("_", ".")) for name in path.relative_to(folder).parts)
    )


def _runs_of_groups(footer: "pq.FileMetaData") -> Iterator[tuple[int, ...]]:
    start = cells = 0
    for group in range(footer.num_row_groups):
        cells += footer.row_group(group).num_rows * footer.num_columns
        if cells >= _PART_CELLS or (cells and group == footer.num_row_groups - 1):
            yield tuple(range(start, group + 1))
            start, cells = group + 1, 0
