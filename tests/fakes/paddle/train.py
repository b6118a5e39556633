"""Stands in for a Paddle trainer. It prints how it was started, then the file train.log.

A file beside it changes that: static.log is printed for to_static, FAIL holds a word that makes it
exit with 7 if an argument has it, and each file that SHOW lists is printed.
"""

import json
import os
import sys
from pathlib import Path


def text_of(name):
    return Path(name).read_text() if Path(name).exists() else ""


print("started " + json.dumps({"argv": sys.argv, "env": dict(os.environ), "cwd": os.getcwd()}))
for name in text_of("SHOW").split():
    print(text_of(name))
static = any("to_static" in word and "output" not in word for word in sys.argv)
print((static and text_of("static.log")) or text_of("train.log"))
if any(word in argument for word in text_of("FAIL").split() for argument in sys.argv):
    sys.exit(7)
