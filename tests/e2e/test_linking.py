"""What the programs ask of the machine that they are copied to."""

import re
import shutil
import subprocess

import pytest
from harness import BIN, BUILD

pytestmark = pytest.mark.skipif(
    "BENCHLANE_STATIC:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text(),
    reason="built with the system's C++ runtime",
)
FOR_METRICS = {"libprometheus-cpp-pull", "libprometheus-cpp-core", "libstdc++", "libgcc_s"}


def readelf(flag, program):
    return subprocess.check_output(["readelf", "--wide", flag, BIN / program], text=True)


@pytest.mark.parametrize(
    ("program", "beyond_glibc"),
    [
        ("benchlane-agent", set()),
        ("benchlane", {"libssl", "libcrypto", "libcsv", "libxlsxwriter", "libsqlite3"}),
        ("benchlane-server", {"libssl", "libcrypto", "libsqlite3", *FOR_METRICS}),
    ],
)
def test_a_program_needs_only_these_libraries_and_glibc_2_34(program, beyond_glibc):
    needed = re.findall(r"\(NEEDED\).*\[(lib[\w+-]+)\.so", readelf("--dynamic", program))
    assert set(needed) - {"libm"} == {"libc", *beyond_glibc}
    minors = re.findall(r"Name: GLIBC_2\.(\d+)", readelf("--version-info", program))
    assert max(map(int, minors)) <= 34


def test_the_agent_lends_its_own_runtime_to_no_vendor_library():
    defined = [
        line
        for line in readelf("--dyn-syms", "benchlane-agent").splitlines()
        if " UND " not in line
    ]
    assert not [line for line in defined if re.search(r"_Unwind_|__cxa_throw|SSL_|_ZNSt", line)]


def test_a_copy_of_the_agent_catches_its_exceptions(box):
    copy = shutil.copy(BIN / "benchlane-agent", box.root)
    refused = subprocess.run([copy, "--no-such-flag"], capture_output=True, text=True)
    assert refused.returncode == 2 and "--no-such-flag" in refused.stderr
