"""Made-up credentials, and the search for what is left of them."""

import contextlib
import os
import subprocess
from pathlib import Path

TOKEN = "hf_" + "MADEUPq" * 4 + "zzzzzz"
SECRET = "made-up/" + "s3cr3t" * 3
KEY = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\nMADEUPkey\n"


def files_holding(text, *folders):
    """Blobs are searched as they are once unpacked."""
    found = []
    # os.walk passes over a folder that is being removed.
    walks = (step for folder in folders for step in os.walk(folder))
    for file in (Path(parent, name) for parent, _, names in walks for name in names):
        with contextlib.suppress(OSError):
            content = file.read_bytes() if file.is_file() else b""
            if content[:4] in (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"):
                content = subprocess.check_output(["zstd", "-d"], input=content)
            if text.encode() in content:
                found.append(file)
    return found
