// One parameter of every kind. The tests know each law in closed form.
functions {
#include half_normal.stan
}
data {
  real<lower=0> top;
  // Makes the program misbehave: 1 rejects everything, and 2 has a bad index.
  int fault;
  // Makes it too large.
  int<lower=0> spare;
}
parameters {
  real<lower=0> scale;
  real<lower=0, upper=top> share;
  array[2] vector<upper={[1, 2]', [1, 2]'}>[2] capped;
  simplex[3] weights;
  corr_matrix[2] correlation;
  cholesky_factor_corr[3] factor;
  unit_vector[2] direction;
  sum_to_zero_vector[3] effects;
  ordered[2] cuts;
  matrix[2, 3] grid;
  real positive_by_rejection;
  vector[spare] spares;
}
transformed parameters {
  real variance;
  profile("squaring") {
    variance = square(scale);
  }
}
model {
  print("This must not be seen: ", scale);
  if (fault == 1) reject("nothing will do");
  if (fault == 2) target += cuts[fault + 1];
  if (positive_by_rejection < 0) reject("it must be positive");
  scale ~ half_normal();
  for (i in 1 : 2) capped[i] ~ normal([1, 2]', 1);
  weights ~ dirichlet([2, 3, 4]');
  correlation ~ lkj_corr(2);
  factor ~ lkj_corr_cholesky(2);
  effects ~ std_normal();
  cuts ~ std_normal();
  for (i in 1 : 2) {
    for (j in 1 : 3) grid[i, j] ~ normal(10 * i + j, 1);
  }
  positive_by_rejection ~ normal(5, 1);
  spares ~ std_normal();
}
generated quantities {
  real never_computed = normal_rng(0, -1);
}
