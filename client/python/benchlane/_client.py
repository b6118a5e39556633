"""A connection to one server."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._frames import frame, unfold
from ._job import Job
from ._program import Program, flags

if TYPE_CHECKING:
    from pandas import DataFrame


def connect(access: str | os.PathLike[str] | None = None) -> Client:
    """Uses that access file's server, or else the one that the commands would use."""
    return Client(Program(None if access is None else os.path.abspath(access)))


def _conditions(where: Mapping[str, object] | None) -> list[str]:
    """A list stands for any one of its values."""
    return [
        word
        for name, wanted in (where or {}).items()
        for value in (wanted if isinstance(wanted, (list, tuple)) else [wanted])
        for word in flags(where={name: value})
    ]


class Client:
    """Made by `connect`."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def submit(self, job: str | os.PathLike[str] | Mapping[str, Any], **options: object) -> Job:
        """Submits a job file, or its keys as if the file lay in the current folder.

        `options` are the flags of `benchlane submit`, as in against="main", gate=True and
        set={"batch": [8, 16]}.
        """
        if isinstance(job, Mapping):
            path, text = "-", json.dumps(job, indent=1, ensure_ascii=False, default=os.fspath)
        else:
            path, text = os.path.abspath(job), ""
        return Job(self._program, self._program.json("submit", path, *flags(**options), given=text))

    def job(self, which: int | str = "last") -> Job:
        """By its id or tag, or your latest."""
        return Job(self._program, self._program.json("status", "--", str(which)))

    def jobs(self, name: str | None = None, limit: int = 50) -> DataFrame:
        """The newest first."""
        return frame(self._program.json("jobs", *flags(name=name, limit=limit)))

    def results(
        self,
        name: str | None = None,
        *,
        metric: str | Sequence[str] | None = None,
        where: Mapping[str, object] | None = None,
        since: str | None = None,
    ) -> DataFrame:
        """Those of all jobs that match. `since` is as "7d" or "2026-01-31"."""
        options = flags(name=name, metric=metric, since=since)
        return frame(self._program.json("results", *options, *_conditions(where)))

    def history(
        self,
        name: str,
        *,
        metric: str | Sequence[str] | None = None,
        where: Mapping[str, object] | None = None,
        since: str | None = None,
        dirty: bool = False,
    ) -> DataFrame:
        """A row for each point of each series of that name, the oldest first."""
        options = flags(metric=metric, since=since, dirty=dirty)
        series = self._program.json("history", *options, *_conditions(where), "--", name)
        return frame(unfold(series, "points"))
