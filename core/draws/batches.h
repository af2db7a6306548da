#ifndef CORE_DRAWS_BATCHES_H_
#define CORE_DRAWS_BATCHES_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/sample/sample.h"

namespace localmass::core {

struct SumVariance {
  double value = 0;
  double freedom = 1;  // The degrees of freedom of that estimate.
};

// A sample's rows in consecutive batches. A sum has the same variance whether
// it is taken over rows or over batches, and batches are far fewer.
class Batches {
 public:
  Batches(const Sample& sample, int64_t most);

  int64_t size() const { return std::ssize(ends_); }
  int64_t Begin(int64_t batch) const {
    return batch == 0 ? 0 : ends_[batch - 1];
  }
  int64_t End(int64_t batch) const { return ends_[batch]; }

  // Of the sum of one residual for each batch. It allows for autocorrelation,
  // and for chains, or halves of a chain, that disagree.
  SumVariance VarianceOfSum(absl::Span<const double> residuals) const;

 private:
  std::vector<int64_t> ends_;          // In rows.
  std::vector<int64_t> stretch_ends_;  // In batches. A stretch is half a chain.
};

}  // namespace localmass::core

#endif  // CORE_DRAWS_BATCHES_H_
