"""Uses the installed wheel as a new user would. deploy/wheel/check runs this."""

import os
import subprocess
from pathlib import Path

import localmass as lm

result = lm.audit("nuts.nc", "advi.nc")
print(result)

assert result.verdict == "lost"
assert sorted(result.findings.label) == ["mu", "tau"]

command = ["localmass", "audit", "nuts.nc", "advi.nc"]
printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
assert printed.strip() == str(result).strip(), printed

result.save_report("report.html")
assert "<svg" in Path("report.html").read_text("utf-8")

# The machine that built the wheel has the libraries too, which could hide a
# missing one. The manylinux policy leaves only these to the system.
SYSTEM = ("libc.", "libm.", "libgcc_s.", "libstdc++.", "libz.", "libresolv.")
for program in (Path(lm.__file__).parent / "bin").iterdir():
    trace = os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}
    for line in subprocess.check_output([program], env=trace, text=True).splitlines():
        name, found, path = line.strip().partition(" => ")
        assert not found or "localmass.libs" in path or name.startswith(SYSTEM), line
