"""Finds the package's compiled files, and names the system libraries that they lack."""

import subprocess
from pathlib import Path

NATIVE = Path(__file__).parent / "native"

DEBIAN_PACKAGES = {"libOpenCL": "ocl-icd-libopencl1", "libSQLiteCpp": "libsqlitecpp-dev", "libclblast": "libclblast1",
                   "libcsv": "libcsv3", "libfmt": "libfmt-dev", "libsqlite3": "libsqlite3-0"}


def missing_libraries(*files: str) -> str:
    """A message, which is empty if nothing is missing."""
    listing = subprocess.run(["ldd", *(NATIVE / file for file in files)], capture_output=True, text=True).stdout
    missing = sorted({line.split()[0] for line in listing.splitlines() if line.endswith("=> not found")})
    if not missing:
        return ""
    packages = [DEBIAN_PACKAGES[stem] for name in missing if (stem := name.split(".")[0]) in DEBIAN_PACKAGES]
    advice = f" On Debian or Ubuntu: sudo apt install {' '.join(packages)}" if packages else ""
    return f"gemmsmith needs system libraries that are missing: {', '.join(missing)}.{advice}"
