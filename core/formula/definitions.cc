#include "core/formula/definitions.h"

namespace localmass::core {
namespace {

// Names and arguments are Stan's.
constexpr Definition kDefinitions[] = {
    {"pi", "", "3.141592653589793"},
    {"e", "", "2.718281828459045"},
    {"square", "x", "x * x"},
    {"inv", "x", "1 / x"},
    {"fabs", "x", "abs(x)"},
    {"fmin", "x y", "-fmax(-x, -y)"},
    {"log2", "x", "log(x) / log(2)"},
    {"log10", "x", "log(x) / log(10)"},
    {"log1m", "x", "log1p(-x)"},
    {"tan", "x", "sin(x) / cos(x)"},
    {"logit", "x", "log(x) - log1m(x)"},
    {"inv_logit", "x", "exp(log_inv_logit(x))"},
    {"log_inv_logit", "x", "-log1p_exp(-x)"},
    {"log1m_inv_logit", "x", "-log1p_exp(x)"},
    // PyTorch's names for inv_logit and log1p_exp.
    {"sigmoid", "x", "inv_logit(x)"},
    {"softplus", "x", "log1p_exp(x)"},
    {"tgamma", "x", "exp(lgamma(x))"},
    {"lchoose", "n k", "-lbeta(n - k + 1, k + 1) - log1p(n)"},
    {"log_mix", "theta x y", "log_sum_exp(log(theta) + x, log1m(theta) + y)"},

    {"std_normal_lpdf", "y", "-0.5 * square(y) - log(2 * pi()) / 2"},
    {"normal_lpdf", "y mu sigma",
     "-0.5 * square((y - mu) / sigma) - log(sqrt(2 * pi()) * sigma)"},
    {"normal_lcdf", "y mu sigma",
     "std_normal_lcdf((y - mu) / as_nonnegative(sigma))"},
    {"normal_lccdf", "y mu sigma", "normal_lcdf(mu, y, sigma)"},
    {"lognormal_lpdf", "y mu sigma",
     "normal_lpdf(log(if_positive(y, 1)), mu, sigma) - log(if_positive(y, 1))"
     " + log1m(step(-y))"},
    {"student_t_lpdf", "y nu mu sigma",
     "-(nu + 1) / 2 * log1p(square((y - mu) / sigma) / nu)"
     " - (lbeta(nu / 2, 0.5) + log(sqrt(nu) * sigma))"},
    {"cauchy_lpdf", "y mu sigma",
     "-log1p(square((y - mu) / sigma)) - log(pi() * sigma)"},
    {"double_exponential_lpdf", "y mu sigma",
     "-abs(y - mu) / sigma - log(2 * sigma)"},
    {"logistic_lpdf", "y mu sigma",
     "(y - mu) / sigma - 2 * log1p_exp((y - mu) / sigma) - log(sigma)"},
    {"exponential_lpdf", "y beta",
     "log(beta) - beta * if_nonnegative(y, 1) + log(step(y))"},
    {"gamma_lpdf", "y alpha beta",
     "alpha * log(beta) - lgamma(alpha) + lmultiply(alpha - 1, "
     "if_nonnegative(y, 1))"
     " - beta * if_nonnegative(y, 1) + log(step(y))"},
    {"inv_gamma_lpdf", "y alpha beta",
     "alpha * log(beta) - lgamma(alpha) - (alpha + 1) * log(if_positive(y, 1))"
     " - beta / if_positive(y, 1) + log1m(step(-y))"},
    {"weibull_lpdf", "y alpha sigma",
     "log(alpha) - log(sigma) + lmultiply(alpha - 1, if_nonnegative(y, 1) / "
     "sigma)"
     " - (if_nonnegative(y, 1) / sigma)^alpha + log(step(y))"},
    {"beta_lpdf", "y alpha beta",
     "lmultiply(alpha - 1, if_nonnegative(y, 0.5))"
     " + lmultiply(beta - 1, if_nonnegative(1 - y, 0.5)) - lbeta(alpha, beta)"
     " + log(step(y) * step(1 - y))"},
    {"uniform_lpdf", "y alpha beta",
     "log(step(y - alpha) * step(beta - y)) - log(beta - alpha)"},

    {"bernoulli_lpmf", "n theta",
     "lmultiply(as_count(n, 1), theta) + lmultiply(1 - n, 1 - theta)"},
    {"bernoulli_logit_lpmf", "n alpha",
     "-log1p_exp((1 - 2 * as_count(n, 1)) * alpha)"},
    {"binomial_lpmf", "n N theta",
     "lchoose(as_count(N, N), as_count(n, N)) + lmultiply(n, theta)"
     " + lmultiply(N - n, 1 - theta)"},
    {"binomial_logit_lpmf", "n N alpha",
     "lchoose(as_count(N, N), as_count(n, N)) - n * log1p_exp(-alpha)"
     " - (N - n) * log1p_exp(alpha)"},
    {"poisson_lpmf", "n lambda",
     "lmultiply(n, lambda) - lambda - lgamma(as_count(n, n) + 1)"},
    {"poisson_log_lpmf", "n alpha",
     "n * alpha - exp(alpha) - lgamma(as_count(n, n) + 1)"},
    {"neg_binomial_2_lpmf", "n mu phi",
     "-lbeta(as_count(n, n) + 1, phi) - log(n + phi) + lmultiply(n, mu / (mu + "
     "phi))"
     " - phi * log1p(as_nonnegative(mu) / phi)"},
    {"neg_binomial_2_log_lpmf", "n eta phi",
     "-lbeta(as_count(n, n) + 1, phi) - log(n + phi)"
     " - n * log1p_exp(log(phi) - eta)"
     " - phi * log1p_exp(eta - log(phi))"},
};

}  // namespace

absl::Span<const Definition> Definitions() { return kDefinitions; }

}  // namespace localmass::core
