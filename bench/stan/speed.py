"""Times the audit of eight schools: by the command, and with and without the stream."""

import subprocess

from bench.rows import print_row, seconds
from bench.stan import models
from bench.stan.audit import audit, chains, compile_now
from bench.stan.cmdstan import Runs

ROUNDS = 5


def main() -> None:
    runs = Runs(models.schools(centred=True))
    compile_now(runs.measure)
    for method in ("NUTS", "ADVI"):
        run = runs.files(method, 1)
        audits = [audit(runs.measure, run, seed=0) for _ in range(ROUNDS)]
        least = min(each.seconds for each in audits)
        print_row("stan-command", method, f"{audits[0].gradients:,}", seconds(least))
        subprocess.run(
            ["bench-stan-stream", method, runs.measure, chains(run)], check=True
        )


if __name__ == "__main__":
    main()
