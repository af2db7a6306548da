// Every element has a mean of its own, so one that is mistaken for another shows.
parameters {
  real mu;
  vector[3] theta;
  matrix[2, 3] B;
}
model {
  mu ~ normal(-10, 1);
  theta ~ normal([10, 20, 30], 1);
  to_vector(B) ~ normal([110, 210, 120, 220, 130, 230], 1);
}
generated quantities {
  int draw = bernoulli_rng(0.3);
  complex z = to_complex(mu, theta[1]);
}
