"""Runs the `benchlane` program, which alone knows how to find a server and to ship a source."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from typing import Any


class Error(Exception):
    """benchlane refused a request, or could not reach its server. `code` is its exit code."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message.strip().replace("benchlane: ", "", 1))
        self.code = code


def _find() -> str:
    """The wheel's own, since a notebook's kernel often lacks its environment on PATH."""
    for distribution in metadata.distributions(name="benchlane"):
        for file in distribution.files or []:
            if file.parts[-2:] == ("bin", "benchlane") and os.path.exists(file.locate()):
                return os.path.normpath(file.locate())
    if found := shutil.which("benchlane"):
        return found
    raise Error("the program `benchlane` is neither in this package's wheel nor on PATH", 2)


def flags(**options: object) -> list[str]:
    """Spells options as the command line does. A list repeats its flag, and so does a mapping."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            words += [f"{flag}={key}={_word(item)}" for key, item in value.items()]
        elif isinstance(value, (list, tuple)):
            words += [f"{flag}={_word(item)}" for item in value]
        elif value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words.append(f"{flag}={_word(value)}")
    return words


def _word(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return ",".join(map(_word, value))
    if value == "":
        raise ValueError("an option's value is empty")
    return str(value).lower() if isinstance(value, bool) else str(value)


class Program:
    """The program, pointed at one server."""

    def __init__(self, access: str | None) -> None:
        self._path = _find()
        self._settings = {"BENCHLANE_ACCESS": access} if access else {}

    def text(self, *words: str, given: str = "") -> str:
        """What it prints. A verdict or a failed job is an answer, so only a refusal is an Error."""
        done = subprocess.run(
            [self._path, *words],
            input=given,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **self._settings},
        )
        _finish(done.returncode, done.stderr, answered=bool(done.stdout))
        return done.stdout

    def json(self, command: str, *words: str, given: str = "") -> Any:
        return json.loads(self.text(command, "--format=json", *words, given=given))

    def events(self, words: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Each line of JSON as it comes."""
        with tempfile.TemporaryFile("w+", encoding="utf-8") as said:
            with subprocess.Popen(
                [self._path, *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=said,
                env={**os.environ, **self._settings},
            ) as child:
                try:
                    yield from map(json.loads, child.stdout or [])
                except BaseException:
                    child.kill()
                    raise
            said.seek(0)
            _finish(child.returncode, said.read(), answered=True)


def _finish(code: int, said: str, answered: bool) -> None:
    if code != 0 and not (answered and code in (1, 3, 5)):
        raise Error(said or f"it ended with {code}", code)
    sys.stderr.write(said)
