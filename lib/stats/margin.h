#pragma once

#include <cstddef>
#include <cstdint>

// How far a mean of Gaussian samples may lie from the truth, in standard errors. The bounds are
// two-sided and miss with a chance of at most `alpha`, which is in (0, 1). They are infinite where
// the samples are too few.
namespace benchlane::stats {

// Student's t, for a count that was fixed beforehand.
double FixedMargin(double degrees_of_freedom, double alpha);

// The count at which a sequence best starts: 5 at an alpha of 0.05, and later at a smaller one.
size_t FirstBoundedCount(double alpha);

// Lai's confidence sequence: `alpha` covers every count at once. It is finite from the count above,
// or from `latest_start` if that is less, which must not depend on the samples; but never for one.
double SequentialMargin(size_t count, double alpha, size_t latest_start = SIZE_MAX);

}  // namespace benchlane::stats
