"""The sine model: the theory of regular models, over repeated data sets."""

from sine import quantities, study, tables

import localmass as lm
from reproduce.page import Section, Table, panels

PLOTTED = (
    quantities.TRACE_RATIO,
    quantities.GENERALIZATION,
    quantities.CROSS_VALIDATION,
    quantities.TRAINING,
)


def run(client: lm.Client) -> Section:
    results = study.run(client)
    figure, (*plots, distance) = panels(
        *(f"Means, with noise {noise:g}" for noise in results),
        quantities.HELLINGER,
        x="rows n",
    )
    for axes, (noise, batches) in zip(plots, results.items(), strict=True):
        axes.set_yscale("linear")
        columns = [batch.means() for batch in batches]
        for place, name in enumerate(PLOTTED):
            values, errors, theory = zip(*(c[name] for c in columns), strict=True)
            # Side by side, as two of them share a limit.
            sizes = [size * 1.08**place for size in study.SIZES]
            axes.errorbar(sizes, values, [3 * e for e in errors], fmt="o", label=name)
            axes.axhline(theory[0], color="gray", linewidth=0.7, zorder=0)
        distance.plot(
            study.SIZES,
            [batch.distances()[quantities.HELLINGER] for batch in batches],
            "s-" if noise == 1 else "^--",
            color="black",
            linewidth=1,
            label=f"Noise {noise:g}",
        )
    plots[0].set_ylim(plots[1].get_ylim())
    plots[0].legend(loc="lower left")
    distance.legend()
    return Section(
        "The sine model",
        "The data are y = 0.3 + sin(1.2 x) plus normal noise, with x uniform on (-3,"
        " 3). The model is w1 + sin(w2 x) with unit noise, under the prior N(0, 4 I)."
        " Where the true noise is 1 it holds the truth, and tr(I J⁻¹) is the"
        " dimension, 2. Where it is 1.5, that is 4.5. The server analyses"
        f" {study.DATA_SETS} data sets at each size and noise. The theory is Sumio"
        " Watanabe's, and holds for large n.",
        figure,
        "Dots are our means, with three standard errors each way, and gray lines the"
        " theory. On the right is the median distance of the posterior from its"
        " Gaussian.",
        [Table(*table) for table in tables.tables(results)],
        study.checks(results),
        {"Units.": tables.LEGEND},
    )
