# Usage: Rscript elpd.R SETS DRAWS ROWS
#
# Standard input has SETS matrices of log-likelihoods, as doubles, each with DRAWS
# independent draws of ROWS observations. For each, this prints loo's elpd by WAIC
# and by cross-validation, and the largest Pareto k.
sizes <- as.integer(commandArgs(trailingOnly = TRUE))
input <- file("stdin", "rb")
for (set in seq_len(sizes[1])) {
  logs <- t(matrix(readBin(input, "double", sizes[2] * sizes[3]), sizes[3]))
  # The warnings are about influential rows, which k reports.
  waic <- suppressWarnings(loo::waic(logs))
  psis <- suppressWarnings(loo::loo(logs, r_eff = rep(1, sizes[3])))
  # loo gives k = Inf to a row whose weights are equal to the last bit.
  k <- loo::pareto_k_values(psis)
  cat(sprintf(
    "%.17g %.17g %.17g\n",
    waic$estimates["elpd_waic", "Estimate"],
    psis$estimates["elpd_loo", "Estimate"],
    max(k[is.finite(k)])
  ))
}
