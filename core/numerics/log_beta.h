#ifndef CORE_NUMERICS_LOG_BETA_H_
#define CORE_NUMERICS_LOG_BETA_H_

// log B(a, b) and its derivatives, for positive arguments. Each is a difference
// of gamma functions, which would cancel where one argument dwarfs the other.
namespace localmass::core {

double LogBeta(double a, double b);

// digamma(x + step) - digamma(x)
double DigammaRise(double x, double step);

// trigamma(x) - trigamma(x + step)
double TrigammaFall(double x, double step);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_LOG_BETA_H_
