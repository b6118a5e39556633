"""The two suite examples in a repository, and a slowdown to plant in one benchmark of each."""

import shutil

from harness import ROOT

# The file, the text that ends one kernel, more work for one size, and that benchmark's name.
PLANTS = {
    "google-benchmark": (
        "kernels.h",
        "sum = (sum * 31 + byte) % 65521;\n",
        "  for (size_t i = 0; bytes.size() == 6000 && i < {extra}; ++i)\n"
        "    sum = (sum * 31 + bytes[i]) % 65521;\n",
        "Fold<Modular>/6000",
    ),
    "pytest-benchmark": (
        "folds.py",
        "total = (total * 31 + byte) % 65521\n",
        "    for byte in data[:{extra}] if len(data) == 6000 else b'':\n"
        "        total = (total * 31 + byte) % 65521\n",
        "test_folds.py::test_fold[polynomial-6000]",
    ),
}


def plant(box, example, share):
    """Commits the example, and slows one benchmark by `share`. Returns its name."""
    shutil.copytree(ROOT / "examples" / example, box.work, dirs_exist_ok=True)
    box.git("init", "-q", "-b", "main")
    box.git("add", "-A")
    box.git("commit", "-q", "-m", "suite")
    file, end, more, name = PLANTS[example]
    text = (box.work / file).read_text()
    assert text.count(end) == 1
    (box.work / file).write_text(text.replace(end, end + more.format(extra=int(6000 * share))))
    return name
