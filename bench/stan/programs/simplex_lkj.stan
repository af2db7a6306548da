// The shares of some classes, and correlated measurements whose mean follows them.
data {
  int<lower=0> N, K;
  array[K] int<lower=0> counts;
  array[N] vector[K] y;
}
parameters {
  simplex[K] share;
  vector<lower=0>[K] scale;
  cholesky_factor_corr[K] L;
}
model {
  share ~ dirichlet(rep_vector(1, K));
  scale ~ normal(0, 2);
  L ~ lkj_corr_cholesky(2);
  counts ~ multinomial(share);
  y ~ multi_normal_cholesky(share, diag_pre_multiply(scale, L));
}
