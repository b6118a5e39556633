"""Submits benchmark jobs, and gives their results and verdicts as pandas frames.

    job = benchlane.connect().submit("job.yaml", against="main").wait()
    print(job.answer)

A benchmark script needs only `log`, so all else is imported when it is first used.
"""

from ._log import log

TYPE_CHECKING = False  # Spares a benchmark the import of `typing`.
if TYPE_CHECKING:
    from ._client import Client, connect
    from ._job import Job
    from ._program import Error
else:

    def __getattr__(name: str) -> object:
        homes = {"Client": "_client", "connect": "_client", "Job": "_job", "Error": "_program"}
        if name not in homes:
            raise AttributeError(f"module 'benchlane' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f".{homes[name]}", __name__), name)


__all__ = ["Client", "Error", "Job", "connect", "log"]
