// The parts of the host path that the compiled library holds, so that its users do not compile them.
#pragma once

#include "run.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types
#define MYRIAD_HOST_JOB(linkage, Job) \
  linkage template void myriad::detail::host::run_one(const myriad::detail::Job&, myriad::Index, std::byte*);

#define MYRIAD_HOST_JOBS_OF(linkage, S)       \
  MYRIAD_HOST_JOB(linkage, FactorJob<S>)      \
  MYRIAD_HOST_JOB(linkage, RectangularJob<S>) \
  MYRIAD_HOST_JOB(linkage, InverseJob<S>)     \
  MYRIAD_HOST_JOB(linkage, SolveJob<S>)       \
  MYRIAD_HOST_JOB(linkage, GetrsJob<S>)       \
  MYRIAD_HOST_JOB(linkage, GetriJob<S>)       \
  MYRIAD_HOST_JOB(linkage, DiagonalJob<S>)    \
  MYRIAD_HOST_JOB(linkage, TrsmJob<S>)        \
  MYRIAD_HOST_JOB(linkage, NormJob<S>)        \
  MYRIAD_HOST_JOB(linkage, ResidualJob<S>)    \
  MYRIAD_HOST_JOB(linkage, UpdateJob<S>)      \
  MYRIAD_HOST_JOB(linkage, PotrfJob<S>)       \
  MYRIAD_HOST_JOB(linkage, PotrsJob<S>)       \
  MYRIAD_HOST_JOB(linkage, PotriJob<S>)       \
  MYRIAD_HOST_JOB(linkage, GeqrfJob<S>)       \
  MYRIAD_HOST_JOB(linkage, ReflectJob<S>)     \
  MYRIAD_HOST_JOB(linkage, GemmJob<S>)
// NOLINTEND(bugprone-macro-parentheses)

#define MYRIAD_HOST_JOBS(linkage)                              \
  MYRIAD_HOST_JOBS_OF(linkage, float)                          \
  MYRIAD_HOST_JOBS_OF(linkage, double)                         \
  MYRIAD_HOST_JOBS_OF(linkage, myriad::detail::Complex<float>) \
  MYRIAD_HOST_JOBS_OF(linkage, myriad::detail::Complex<double>)

MYRIAD_HOST_JOBS(extern)
