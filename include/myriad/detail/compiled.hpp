// The host code that the compiled library holds, so that its users do not compile it.
#pragma once

#include <complex>

#include "../copy.cuh"
#include "../host/run.hpp"
#include "../print.cuh"
#include "../vendor/checked_lapack.hpp"
#include "../vendor/gemm.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types
#define MYRIAD_HOST_JOB(linkage, Job) linkage template void host::run(const Context&, const Job&);

#define MYRIAD_HOST_LU_JOB(linkage, Job)                                \
  MYRIAD_HOST_JOB(linkage, Job)                                         \
  linkage template void host::run_one(const Job&, Index, std::byte*);   \
  linkage template bool vendor::try_lapack(const Context&, const Job&); \
  linkage template void vendor::run_lu(const Context&, const char*, const Job&);

#define MYRIAD_HOST_CODE_OF(linkage, T)                                                                             \
  MYRIAD_HOST_LU_JOB(linkage, FactorJob<Scalar<T>>)                                                                 \
  MYRIAD_HOST_LU_JOB(linkage, InverseJob<Scalar<T>>)                                                                \
  MYRIAD_HOST_LU_JOB(linkage, SolveJob<Scalar<T>>)                                                                  \
  MYRIAD_HOST_LU_JOB(linkage, GetrsJob<Scalar<T>>)                                                                  \
  MYRIAD_HOST_LU_JOB(linkage, GetriJob<Scalar<T>>)                                                                  \
  MYRIAD_HOST_JOB(linkage, RectangularJob<Scalar<T>>)                                                               \
  MYRIAD_HOST_JOB(linkage, DiagonalJob<Scalar<T>>)                                                                  \
  MYRIAD_HOST_JOB(linkage, TrsmJob<Scalar<T>>)                                                                      \
  MYRIAD_HOST_JOB(linkage, NormJob<Scalar<T>>)                                                                      \
  MYRIAD_HOST_JOB(linkage, ResidualJob<Scalar<T>>)                                                                  \
  MYRIAD_HOST_JOB(linkage, UpdateJob<Scalar<T>>)                                                                    \
  MYRIAD_HOST_JOB(linkage, PotrfJob<Scalar<T>>)                                                                     \
  MYRIAD_HOST_JOB(linkage, PotrsJob<Scalar<T>>)                                                                     \
  MYRIAD_HOST_JOB(linkage, PotriJob<Scalar<T>>)                                                                     \
  MYRIAD_HOST_JOB(linkage, GeqrfJob<Scalar<T>>)                                                                     \
  MYRIAD_HOST_JOB(linkage, ReflectJob<Scalar<T>>)                                                                   \
  MYRIAD_HOST_JOB(linkage, GemmJob<Scalar<T>>)                                                                      \
  MYRIAD_HOST_JOB(linkage, CopyJob<Scalar<T>>)                                                                      \
  MYRIAD_HOST_JOB(linkage, FillJob<Scalar<T>>)                                                                      \
  linkage template bool vendor::try_multiply(const Context&, const GemmJob<Scalar<T>>&);                            \
  linkage template void transfer(const Context&, const char*, Extents, Batch<Scalar<T>>, const Scalar<T>*, Layout); \
  linkage template void transfer(const Context&, const char*, Extents, Batch<const Scalar<T>>, Scalar<T>*, Layout); \
  linkage template void print_rows(std::ostream&, const std::vector<T>&, std::size_t);
// NOLINTEND(bugprone-macro-parentheses)

#define MYRIAD_HOST_CODE(linkage)                    \
  namespace myriad::detail {                         \
  MYRIAD_HOST_CODE_OF(linkage, float)                \
  MYRIAD_HOST_CODE_OF(linkage, double)               \
  MYRIAD_HOST_CODE_OF(linkage, std::complex<float>)  \
  MYRIAD_HOST_CODE_OF(linkage, std::complex<double>) \
  }

MYRIAD_HOST_CODE(extern)
