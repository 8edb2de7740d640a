// The vendors' best ways to do the jobs of the Cholesky and QR families. Each returns its time.
#pragma once

#include <algorithm>
#include <limits>

#include "raw_blas.hpp"

namespace benchmark {

template <class T>
class RawDecompositions {
  using Routines = myriad::detail::vendor::Routines<myriad::detail::Scalar<T>>;
  using Cuda = myriad::detail::CudaElement<T>;
  using Matrices = myriad::BatchedMatrix<T>;

 public:
  /// `a` and `b` are the inputs, and are kept.
  RawDecompositions(const Matrices& a, const Matrices& b) : a_(a), b_(b) {}

  double potrf() {
    const double loop = solver_loop([&](Cuda* a) {
      const auto call = for_type<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf);
      return call(solver_, CUBLAS_FILL_MODE_LOWER, n_, a, n_, raw(work_), work_length, info_.data());
    });
    return std::min(loop, time([&] {
                      return Routines::potrf_batched(solver_, CUBLAS_FILL_MODE_LOWER, n_, factors_.pointers(), n_,
                                                     info_.data(), count_);
                    }));
  }

  /// The batched call takes one right-hand side, and two triangular solves any number.
  double potrs() {
    myriad::copy(gpu_, a_, factors_);
    const double triangles = 2 * RawBlas<T>(gpu_, count_).trsm(factors_, b_);
    if (b_.cols() > 1) return triangles;
    const auto call =
        for_type<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, cusolverDnCpotrsBatched, cusolverDnZpotrsBatched);
    return std::min(triangles, time([&] {
                      return call(solver_, CUBLAS_FILL_MODE_LOWER, n_, 1, factors_.pointers(), n_, x_.pointers(), n_,
                                  info_.data(), count_);
                    }));
  }

  /// The inverse of the factor, times its adjoint.
  double potri() {
    const RawBlas<T> blas(gpu_, count_);
    myriad::copy(gpu_, a_, factors_);
    return blas.trsm(factors_, a_) + blas.product(n_, n_, n_, false, CUBLAS_OP_T);
  }

  double geqrf() {
    Matrices tau(gpu_, count_, n_, 1);
    const double loop = solver_loop([&](Cuda* a) {
      const auto call = for_type<T>(cusolverDnSgeqrf, cusolverDnDgeqrf, cusolverDnCgeqrf, cusolverDnZgeqrf);
      return call(solver_, m_, n_, a, m_, raw(tau), raw(work_), work_length, info_.data());
    });
    // The batched call gives each matrix one block, which for large ones takes seconds.
    if (n_ >= 1024 && loop != unavailable) return loop;
    return std::min(loop, time([&] {
                      return Routines::geqrf_batched(blas_, m_, n_, factors_.pointers(), m_, tau.pointers(),
                                                     &bad_argument_, count_);
                    }));
  }

  /// No batched call forms Q. Dividing A by R stands in, though it is not stable.
  double thin_qr() {
    Matrices r = random_batch<T>(gpu_, count_, n_, n_);
    return geqrf() + RawBlas<T>(gpu_, count_).trsm(r, random_batch<T>(gpu_, count_, n_, m_));
  }

  double least_squares() {
    if (n_ >= 1024) return geqrf();
    const auto call = for_type<T>(cublasSgelsBatched, cublasDgelsBatched, cublasCgelsBatched, cublasZgelsBatched);
    return time([&] {
      return call(blas_, CUBLAS_OP_N, m_, n_, static_cast<int>(b_.cols()), factors_.pointers(), m_, x_.pointers(), m_,
                  &bad_argument_, info_.data(), count_);
    });
  }

 private:
  static constexpr double unavailable = std::numeric_limits<double>::infinity();
  /// More than cuSOLVER asks for at the sizes that are timed.
  static constexpr int work_length = 1 << 24;

  template <class Owner>
  static Cuda* raw(Owner& owner) {
    return reinterpret_cast<Cuda*>(owner.data());
  }

  template <class Call>
  double time(Call call) {
    const Action restore = [&] {
      myriad::copy(gpu_, a_, factors_);
      myriad::copy(gpu_, b_, x_);
    };
    return measure(restore, [&] { myriad::detail::vendor::check(call(), "in the benchmark"); }).microseconds;
  }

  template <class Call>
  double solver_loop(Call call) {
    if (!suits_solver_loop(n_, count_)) return unavailable;
    work_ = myriad::Array<T>(gpu_, work_length);
    return time([&] {
      cusolverStatus_t status = CUSOLVER_STATUS_SUCCESS;
      for (myriad::Index i = 0; i < count_ && status == CUSOLVER_STATUS_SUCCESS; ++i)
        status = call(raw(factors_) + i * m_ * n_);
      return status;
    });
  }

  const Matrices& a_;
  const Matrices& b_;
  const myriad::Context& gpu_ = a_.context();
  int count_ = static_cast<int>(a_.batch()), m_ = static_cast<int>(a_.rows()), n_ = static_cast<int>(a_.cols());
  cublasHandle_t blas_ = myriad::detail::vendor::Session(gpu_).blas();
  cusolverDnHandle_t solver_ = myriad::detail::vendor::Session(gpu_).solver();
  Matrices factors_ = a_.clone(), x_ = b_.clone();
  myriad::Array<int> info_{gpu_, count_};
  myriad::Array<T> work_{gpu_, 0};
  int bad_argument_ = 0;
};

}  // namespace benchmark
