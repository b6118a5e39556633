"""One job on the server."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._frames import frame
from ._program import Program, flags
from ._progress import Bar

if TYPE_CHECKING:
    from pandas import DataFrame


class Job:
    """A submitted job. Its frames hold what the server has when they are asked for."""

    def __init__(self, program: Program, record: dict[str, Any]) -> None:
        self._program = program
        self.id: int = record["id"]
        self.name: str = record["name"]
        self.state: str = record["state"]
        """As of `wait`, or else of when the job was submitted or looked up."""
        self.answer: str | None = None
        """After `wait`, for a comparison: the sentence that `benchlane run` ends with."""
        self.gate: str | None = None
        """After `wait`, for a job with a gate: its outcome. Only "open" is a pass."""

    def __repr__(self) -> str:
        return f"<job {self.id} ({self.name}): {self.answer or self.state}>"

    def wait(self) -> Job:
        """Returns the job once it has ended, in whatever state. An interrupt leaves it running."""
        bar = Bar()
        for event in self._program.events(["wait", "--events", str(self.id)]):
            self.state, self.answer, self.gate = event["state"], event["answer"], event["gate"]
            bar.show(event["share"], event["answer"] or event["text"])
        return self

    def cancel(self) -> None:
        self._program.text("cancel", str(self.id))

    def results(self, metric: str | Sequence[str] | None = None, runs: bool = False) -> DataFrame:
        """A row for each case, variant and metric, or with `runs` for each run of those."""
        return frame(self._ask("results", metric=metric, runs=runs))

    def steps(self, metric: str | Sequence[str] | None = None) -> DataFrame:
        """A row for each value that a run reported, those of its warm-up too."""
        return frame(self._ask("results", metric=metric, steps=True))

    def verdicts(
        self,
        *,
        baseline: Job | int | str | None = None,
        across: str | None = None,
        metric: str | Sequence[str] | None = None,
        tolerance: float | str | None = None,
    ) -> DataFrame:
        """Its variants against the first, the job against `baseline`, or the values of an axis."""
        other = baseline.id if isinstance(baseline, Job) else baseline
        jobs = [str(job) for job in (other, self.id) if job is not None]
        options = flags(across=across, metric=metric, tolerance=tolerance)
        return frame(self._program.json("compare", *options, "--", *jobs))

    def parity(self) -> DataFrame:
        """Whether each variant computes what the first does."""
        return frame(self._ask("parity"))

    def profiles(self) -> DataFrame:
        """A row for each trace, with where its device's time went."""
        return frame(self._ask("profile"))

    def kernels(self, top: int = 100) -> DataFrame:
        """The longest kernels of each trace."""
        keys = ("job", "run", "params", "variant", "file")
        return frame(
            {**{key: trace[key] for key in keys}, **kernel}
            for trace in self._ask("profile", top=top)
            for kernel in trace["kernels"]
        )

    def _ask(self, command: str, **options: object) -> Any:
        return self._program.json(command, str(self.id), *flags(**options))
