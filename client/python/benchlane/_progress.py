"""A progress bar in a notebook's cell. Elsewhere nothing is drawn."""

from __future__ import annotations

import html
import sys
from typing import Any


class Bar:
    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, share: float, text: str) -> None:
        ipython = sys.modules.get("IPython")
        if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
            return
        bar = f'<progress value="{share:.4f}" max="1"></progress>'
        # MathJax would typeset what stands between two dollar signs.
        words = f'<code class="mathjax_ignore tex2jax_ignore">{html.escape(text)}</code>'
        shown = {"text/html": f"{bar} {words}", "text/plain": text}
        if self._handle is None:
            self._handle = ipython.display.display(shown, raw=True, display_id=True)
        else:
            self._handle.update(shown, raw=True)
