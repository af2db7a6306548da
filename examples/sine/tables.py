"""The study's results as rows of text, each table under its caption."""

from collections.abc import Iterator

from sine.study import Batch, Study

Table = tuple[str, list[str], list[list[str]]]  # The caption, header and rows.

LEGEND = (
    "Each loss is shown as n (loss - L0), where L0 is the true loss of the best"
    " parameter w0. The free energy is shown less its expansion at w0. |z|² is"
    " n (w - w0)' J (w - w0) for an estimate w, and the estimated test loss is the"
    " training loss plus tr(I J⁻¹) / n."
)


def means_table(noise: float, batches: list[Batch]) -> Table:
    columns = [batch.means() for batch in batches]
    return (
        f"Noise {noise:g}: means over data sets, with their standard errors",
        ["Quantity", *(f"n = {b.size}" for b in batches), "Theory", "Errors away"],
        [
            [
                name,
                *(
                    f"{c[name].value:.3f} ± {c[name].standard_error:.3f}"
                    for c in columns
                ),
                f"{last.theory:g}",
                f"{last.score:+.1f}",
            ]
            for name, last in columns[-1].items()
        ],
    )


def distances_table(study: Study) -> Table:
    return (
        "Medians over data sets: the squared Hellinger distance from the Laplace"
        " Gaussian, and the gap between each integral and its expansion",
        ["Noise, n", *next(iter(study.values()))[0].distances()],
        [
            [f"{noise:g}, {b.size}", *(f"{x:.2g}" for x in b.distances().values())]
            for noise, batches in study.items()
            for b in batches
        ],
    )


def counts_table(study: Study) -> Table:
    return (
        "Data sets. One is left out if the server withholds a field, and warns why",
        ["Noise, n", "Used", "Left out", "With each warning"],
        [
            [
                f"{noise:g}, {b.size}",
                str(len(b.readings)),
                str(b.left_out),
                ", ".join(f"{code} {k}" for code, k in b.warnings.most_common()),
            ]
            for noise, batches in study.items()
            for b in batches
        ],
    )


def tables(study: Study) -> Iterator[Table]:
    for noise, batches in study.items():
        yield means_table(noise, batches)
    yield distances_table(study)
    yield counts_table(study)
