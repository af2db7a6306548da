data {
  int<lower=0> N, J;
  array[N] int<lower=1, upper=J> county;
  vector[N] upstairs;
  vector[N] log_radon;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] alpha;
  real beta;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 1);
  alpha ~ normal(mu, tau);
  beta ~ normal(0, 5);
  sigma ~ normal(0, 1);
  log_radon ~ normal(alpha[county] + beta * upstairs, sigma);
}
