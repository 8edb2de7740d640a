// Mistakes that the types must catch. With no macro defined this file compiles; each macro adds one mistake, and the
// comment after it is what the compiler must say.
#include <myriad/myriad.cuh>

namespace {

[[maybe_unused]] void mistakes(const myriad::Context& ctx, myriad::BatchedMatrix<double>& a, myriad::Array<int>& ints) {
  const myriad::BatchedView<const double> read_only = a;
  myriad::inverse(ctx, read_only, a, ints);

#if defined(INTEGER_ELEMENTS)  // the element type must be float, double
  const myriad::BatchedMatrix<int> integers(ctx, 1, 2, 2);
#elif defined(LONG_DOUBLE_VIEW)          // the element type must be float, double
  const myriad::BatchedView<std::complex<long double>> view;
#elif defined(MIXED_TYPES)               // must have one element type
  static_cast<void>(myriad::solve(a, myriad::BatchedMatrix<float>(ctx, 1, 2, 2)));
#elif defined(WRONG_HOST_TYPE)           // the host range has a different element type
  a.copy_from(std::vector<float>(4));
#elif defined(WRITE_THROUGH_CONST_VIEW)  // writes to an argument that is const
  myriad::getrf(ctx, read_only, ints, ints);
#elif defined(WRITE_TO_CONST_OWNER)      // writes to an argument that is const
  myriad::inverse(ctx, a, std::as_const(a), ints);
#elif defined(WRITE_TO_CONST_ARRAY)      // no matching function
  myriad::getrf(ctx, a, std::as_const(ints), ints);
#elif defined(WRITE_TO_TEMPORARY)        // writes to a temporary
  myriad::getrf(ctx, a.clone(), ints, ints);
#elif defined(DROP_CONST)                // convert|conversion
  const myriad::BatchedView<double> writable = read_only;
#elif defined(VIEW_OF_TEMPORARY)         // deleted
  const myriad::BatchedView<const double> dangling = a.clone();
#elif defined(SLICE_OF_TEMPORARY)        // deleted
  const auto dangling = a.clone().slice(0, 1);
#elif defined(VIEW_OF_TEMPORARY_ARRAY)   // deleted
  const myriad::ArrayView<const int> dangling = ints.clone();
#elif defined(VIEW_OF_TEMPORARY_LU)      // deleted
  const myriad::BatchedView<const double> dangling = myriad::Lu<double>(a).factors();
#elif defined(IMPLICIT_COPY)             // deleted
  const myriad::BatchedMatrix<double> copy = a;
#elif defined(DISCARDED_SOLUTION)        // nodiscard
  myriad::Lu<double>(a).solve(a);
#elif defined(FACTORS_IN_DOUBLE)         // in_double is for inverses
  myriad::getrf(ctx, a, ints, ints, myriad::in_double);
#elif defined(COMPLEX_TO_REAL)           // would lose the imaginary parts
  myriad::convert(ctx, myriad::BatchedMatrix<std::complex<double>>(ctx, 1, 2, 2), a);
#elif defined(CHANGE_OF_TEMPORARY)       // deleted
  const auto dangling = myriad::row_change(0, a.clone());
#elif defined(TEAM_TOO_SMALL)            // needs a larger team
  static_assert(sizeof(myriad::TeamLu<double, 40>) > 0);
#endif
}

}  // namespace
