// Explicit instantiations of the GPU back end's entry points, in four groups of similar compile time.
#pragma once

#include <myriad/gpu/dispatch.hpp>

using ComplexFloat = myriad::detail::Complex<float>;
using ComplexDouble = myriad::detail::Complex<double>;

// clang-format off
#define MYRIAD_INSTANTIATE(Job) \
  template void myriad::detail::gpu::run<myriad::detail::any_size>(const myriad::Context&, const myriad::detail::Job&);

#define MYRIAD_INSTANTIATE_GETRF(S)                                       \
  template void myriad::detail::gpu::launch_lu<myriad::detail::any_size>( \
      const myriad::Context&, const myriad::detail::FactorJob<S>&, myriad::detail::gpu::LentWorkspace);

#define MYRIAD_INSTANTIATE_STEPS(S) template class myriad::detail::gpu::RecursiveLu<S>;

#define MYRIAD_INSTANTIATE_SOLVE(S)         \
  extern MYRIAD_INSTANTIATE_GETRF(S)        \
  extern MYRIAD_INSTANTIATE(GetrsJob<S>)    \
  extern MYRIAD_INSTANTIATE(DiagonalJob<S>) \
  MYRIAD_INSTANTIATE(SolveJob<S>)

#define MYRIAD_INSTANTIATE_FACTOR(S)    \
  MYRIAD_INSTANTIATE_STEPS(S)           \
  MYRIAD_INSTANTIATE_GETRF(S)           \
  MYRIAD_INSTANTIATE(FactorJob<S>)      \
  MYRIAD_INSTANTIATE(RectangularJob<S>) \
  MYRIAD_INSTANTIATE(DiagonalJob<S>)

#define MYRIAD_INSTANTIATE_SUBSTITUTE(S) \
  extern MYRIAD_INSTANTIATE_STEPS(S)     \
  MYRIAD_INSTANTIATE(GetrsJob<S>)        \
  MYRIAD_INSTANTIATE(GemmJob<S>)         \
  MYRIAD_INSTANTIATE(CopyJob<S>)         \
  MYRIAD_INSTANTIATE(FillJob<S>)         \
  MYRIAD_INSTANTIATE(PointerJob<S>)      \
  MYRIAD_INSTANTIATE(CopyJob<int>)       \
  MYRIAD_INSTANTIATE(CountFailuresJob)

#define MYRIAD_INSTANTIATE_INVERT(S) \
  extern MYRIAD_INSTANTIATE_STEPS(S) \
  MYRIAD_INSTANTIATE(InverseJob<S>)  \
  MYRIAD_INSTANTIATE(GetriJob<S>)    \
  template std::size_t myriad::detail::gpu::lu_workspace_bytes<S>(const myriad::Context&, myriad::Index, int, int);
// clang-format on
