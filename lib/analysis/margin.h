#pragma once

#include <cstddef>

// How far a mean of Gaussian samples may lie from the truth, in standard errors. The bounds are
// two-sided and miss with a chance of at most `alpha`, which is in (0, 1). They are infinite where
// the samples are too few.
namespace benchlane::analysis {

// Student's t, for a count that was fixed beforehand.
double FixedMargin(double degrees_of_freedom, double alpha);

// Lai's confidence sequence: `alpha` covers every count at once. It is finite from 5 samples at an
// alpha of 0.05, and starts later at a smaller one.
double SequentialMargin(size_t count, double alpha);

}  // namespace benchlane::analysis
