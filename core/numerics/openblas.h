#ifndef CORE_NUMERICS_OPENBLAS_H_
#define CORE_NUMERICS_OPENBLAS_H_

#include <cstdint>

namespace localmass::core {

// Whether OpenBLAS is installed, and is the quicker way for a matrix this big.
bool SuitsOpenBlas(int64_t side);

// Replaces a symmetric matrix by its eigenvectors, column after column, and
// writes the rising eigenvalues. Returns whether that worked.
bool DiagonaliseByOpenBlas(int64_t side, double* matrix, double* values);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_OPENBLAS_H_
