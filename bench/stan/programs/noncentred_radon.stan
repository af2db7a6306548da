data {
  int<lower=0> N, J;
  array[N] int<lower=1, upper=J> county;
  vector[N] upstairs;
  vector[N] log_radon;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
  real beta;
  real<lower=0> sigma;
}
transformed parameters {
  vector[J] alpha = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 1);
  z ~ std_normal();
  beta ~ normal(0, 5);
  sigma ~ normal(0, 1);
  log_radon ~ normal(alpha[county] + beta * upstairs, sigma);
}
