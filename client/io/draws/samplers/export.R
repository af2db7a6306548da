# Saves the draws in wide.csv in the ways that R's users do.
library(posterior)
library(tidybayes)

draws <- as_draws_df(read.csv("wide.csv", check.names = FALSE))
write.csv(draws, "posterior.csv")
write.csv2(draws, "posterior-semicolons.csv")
write.table(draws, "posterior-spaces.txt")
write.csv(read.csv("posterior.csv"), "mangled.csv", row.names = FALSE)
write.csv(weight_draws(draws, -draws$mu, log = TRUE), "weighted.csv")
write.csv(gather_draws(draws, mu, B[i, j], theta[j]), "gathered.csv")
write.csv(spread_draws(draws, mu, B[i, j], theta[j]), "spread.csv", row.names = FALSE)
write.csv(gather_draws(draws, theta[j], B[i, j]), "j-first.csv")
