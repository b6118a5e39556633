"""Stands in for PaddlePaddle as far as `benchlane tipc` asks about it."""

from types import SimpleNamespace

__version__ = "9.8.7.post120"
version = SimpleNamespace(commit="c0ffee")
