"""Keeping the folders of this computer out of a page that will be passed around."""

import ast
import re
import shlex
from pathlib import PureWindowsPath

from headwater.result import Result

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def portable_command(result: Result) -> str:
    """The command or call, with each absolute path cut down to the file's name."""
    columns = {*result.graph.nodes, *result.set_aside}

    def short(word: str) -> str:
        path = PureWindowsPath(word)  # It reads both kinds of slash.
        return path.name if path.root and word not in columns else word

    if result.command.startswith("headwater "):
        return shlex.join(map(short, shlex.split(result.command)))
    return _STRING.sub(lambda text: repr(short(ast.literal_eval(text[0]))), result.command)


def portable_notes(result: Result) -> list[str]:
    """The notes, with the input files called by their names."""
    notes = result.notes
    for path in result.inputs:
        notes = [note.replace(str(path), path.name) for note in notes]
    return notes
