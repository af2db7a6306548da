// Summaries that a few wild points do not move.
#ifndef CORE_SAMPLER_ROBUST_H_
#define CORE_SAMPLER_ROBUST_H_

#include <Eigen/Core>

namespace localmass::core {

// The value with this share of the others below it.
double QuantileOf(Eigen::VectorXd values, double share);

// Of each row.
Eigen::VectorXd RowMedians(const Eigen::MatrixXd& points);
// The standard deviation of a normal with the same median deviation.
Eigen::VectorXd RowSpreads(const Eigen::MatrixXd& points);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_ROBUST_H_
