# Usage: Rscript elpd.R SETS DRAWS ROWS
#
# Standard input has SETS matrices of log-likelihoods, as doubles, each with DRAWS
# independent draws of ROWS observations. For each, this prints three lines: every
# row's elpd by WAIC, its elpd by cross-validation, and its Pareto k.
print_line <- function(values) cat(sprintf("%.17g", values), "\n")

sizes <- as.integer(commandArgs(trailingOnly = TRUE))
input <- file("stdin", "rb")
for (set in seq_len(sizes[1])) {
  logs <- t(matrix(readBin(input, "double", sizes[2] * sizes[3]), sizes[3]))
  # The warnings are about influential rows, which k reports.
  waic <- suppressWarnings(loo::waic(logs))
  psis <- suppressWarnings(loo::loo(logs, r_eff = rep(1, sizes[3])))
  print_line(waic$pointwise[, "elpd_waic"])
  print_line(psis$pointwise[, "elpd_loo"])
  print_line(loo::pareto_k_values(psis))
}
