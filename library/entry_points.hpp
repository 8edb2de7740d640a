// Explicit instantiations of the GPU back end's entry points, in groups of similar compile time.
#pragma once

#include <myriad/gpu/dispatch.hpp>
#include <type_traits>

using ComplexFloat = myriad::detail::Complex<float>;
using ComplexDouble = myriad::detail::Complex<double>;

template <class S>
using RealOf = myriad::detail::Real<S>;
template <class S>
using InOtherPrecision = std::conditional_t<std::is_same_v<RealOf<S>, float>, myriad::detail::Wide<S>,
                                            std::conditional_t<myriad::detail::is_complex<S>, ComplexFloat, float>>;

// clang-format off
#define MYRIAD_INSTANTIATE(...) \
  template void myriad::detail::gpu::run<myriad::detail::any_size>(const myriad::Context&, const myriad::detail::__VA_ARGS__&);

#define MYRIAD_INSTANTIATE_GETRF(S)                                       \
  template void myriad::detail::gpu::launch_lu<myriad::detail::any_size>( \
      const myriad::Context&, const myriad::detail::FactorJob<S>&, myriad::detail::gpu::LentWorkspace);

#define MYRIAD_INSTANTIATE_SWEEPS(S) template class myriad::detail::gpu::Sweeps<S>;
#define MYRIAD_INSTANTIATE_STEPS(S) template class myriad::detail::gpu::RecursiveLu<S>;

#define MYRIAD_INSTANTIATE_SOLVE(S)         \
  extern MYRIAD_INSTANTIATE_GETRF(S)        \
  extern MYRIAD_INSTANTIATE(GetrsJob<S>)    \
  extern MYRIAD_INSTANTIATE(DiagonalJob<S>) \
  MYRIAD_INSTANTIATE(SolveJob<S>)

#define MYRIAD_INSTANTIATE_FACTOR(S)    \
  MYRIAD_INSTANTIATE_SWEEPS(S)          \
  MYRIAD_INSTANTIATE_STEPS(S)           \
  MYRIAD_INSTANTIATE_GETRF(S)           \
  MYRIAD_INSTANTIATE(FactorJob<S>)      \
  MYRIAD_INSTANTIATE(RectangularJob<S>) \
  MYRIAD_INSTANTIATE(DiagonalJob<S>)

#define MYRIAD_INSTANTIATE_SUBSTITUTE(S) \
  extern MYRIAD_INSTANTIATE_STEPS(S)     \
  MYRIAD_INSTANTIATE(GetrsJob<S>)

#define MYRIAD_INSTANTIATE_INVERT(S) \
  extern MYRIAD_INSTANTIATE_STEPS(S) \
  MYRIAD_INSTANTIATE(InverseJob<S>)  \
  MYRIAD_INSTANTIATE(GetriJob<S>)    \
  template std::size_t myriad::detail::gpu::lu_workspace_bytes<S>(const myriad::Context&, myriad::Index, int, int);

#define MYRIAD_INSTANTIATE_MASKED(S)      \
  extern MYRIAD_INSTANTIATE(FactorJob<S>) \
  extern MYRIAD_INSTANTIATE(GetrsJob<S>)  \
  MYRIAD_INSTANTIATE(ShiftedFactorJob<S>) \
  MYRIAD_INSTANTIATE(MaskedGetrsJob<S>)

#define MYRIAD_INSTANTIATE_MIXED(S)                           \
  extern MYRIAD_INSTANTIATE(FactorJob<S>)                     \
  extern MYRIAD_INSTANTIATE(GetrsJob<S>)                      \
  extern MYRIAD_INSTANTIATE(InverseJob<S>)                    \
  extern MYRIAD_INSTANTIATE(SolveJob<S>)                      \
  MYRIAD_INSTANTIATE(MixedJob<myriad::detail::FactorJob<S>>)  \
  MYRIAD_INSTANTIATE(MixedJob<myriad::detail::GetrsJob<S>>)   \
  MYRIAD_INSTANTIATE(MixedJob<myriad::detail::InverseJob<S>>) \
  MYRIAD_INSTANTIATE(MixedJob<myriad::detail::SolveJob<S>>)

#define MYRIAD_INSTANTIATE_OTHERS(S)                       \
  extern MYRIAD_INSTANTIATE_SWEEPS(S)                      \
  MYRIAD_INSTANTIATE(GemmJob<S>)                           \
  MYRIAD_INSTANTIATE(TrsmJob<S>)                           \
  MYRIAD_INSTANTIATE(NormJob<S>)                           \
  MYRIAD_INSTANTIATE(ConditionJob<S>)                      \
  MYRIAD_INSTANTIATE(ResidualJob<S>)                       \
  MYRIAD_INSTANTIATE(UpdateJob<S>)                         \
  MYRIAD_INSTANTIATE(CopyJob<S>)                           \
  MYRIAD_INSTANTIATE(CopyJob<int>)                         \
  MYRIAD_INSTANTIATE(ConvertJob<InOtherPrecision<S>, S>)   \
  MYRIAD_INSTANTIATE(ConvertJob<RealOf<S>, ComplexFloat>)  \
  MYRIAD_INSTANTIATE(ConvertJob<RealOf<S>, ComplexDouble>) \
  MYRIAD_INSTANTIATE(FillJob<S>)                           \
  MYRIAD_INSTANTIATE(FillJob<int>)                         \
  MYRIAD_INSTANTIATE(PointerJob<S>)                        \
  MYRIAD_INSTANTIATE(SumJob<S>)                            \
  MYRIAD_INSTANTIATE(RankOneJob<S>)                        \
  MYRIAD_INSTANTIATE(RowFactorsJob<S>)                     \
  MYRIAD_INSTANTIATE(ZeroRejectedJob<S>)                   \
  MYRIAD_INSTANTIATE(FactorPartJob<S>)                     \
  MYRIAD_INSTANTIATE(NoSwapsJob)                           \
  MYRIAD_INSTANTIATE(ReciprocalConditionJob<RealOf<S>>)    \
  MYRIAD_INSTANTIATE(CountFailuresJob)

#define MYRIAD_INSTANTIATE_CHOLESKY(S)    \
  extern MYRIAD_INSTANTIATE_SWEEPS(S)     \
  MYRIAD_INSTANTIATE(PotrfJob<S>)         \
  MYRIAD_INSTANTIATE(PotrsJob<S>)         \
  MYRIAD_INSTANTIATE(PotriJob<S>)         \
  MYRIAD_INSTANTIATE(RootsJob<S>)         \
  MYRIAD_INSTANTIATE(TriangleJob<S>)      \
  MYRIAD_INSTANTIATE(FailedColumnsJob<S>)

#define MYRIAD_INSTANTIATE_QR(S)    \
  extern MYRIAD_INSTANTIATE_SWEEPS(S) \
  MYRIAD_INSTANTIATE(GeqrfJob<S>)   \
  MYRIAD_INSTANTIATE(ReflectJob<S>) \
  MYRIAD_INSTANTIATE(FitJob<S>)     \
  MYRIAD_INSTANTIATE(RankJob<S>)
// clang-format on
