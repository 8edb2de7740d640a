// cuBLAS and cuSOLVER called directly, with handles, pointer arrays and workspace ready beforehand.
#pragma once

#include <algorithm>
#include <limits>
#include <myriad/myriad.cuh>

#include "case.hpp"

namespace benchmark {

template <class T, class Single, class Double, class Complex, class DoubleComplex>
auto for_type(Single s, Double d, Complex c, DoubleComplex z) {
  return std::get<(std::is_same_v<myriad::detail::Real<T>, double> ? 1 : 0) + (myriad::detail::is_complex<T> ? 2 : 0)>(
      std::tuple{s, d, c, z});
}

template <class T>
myriad::BatchedMatrix<T> random_batch(const myriad::Context& gpu, myriad::Index batch, int rows, int cols,
                                      unsigned seed = 1) {
  using Real = myriad::detail::Real<T>;
  myriad::BatchedMatrix<T> made(gpu, batch, rows, cols);
  fill_random(reinterpret_cast<Real*>(made.data()), static_cast<std::size_t>(made.size()) * sizeof(T) / sizeof(Real),
              seed);
  return made;
}

/// A loop over cuSOLVER costs milliseconds a matrix, which only a few large ones can repay.
inline bool suits_solver_loop(int n, int count) { return n >= 256 && count <= n / 8; }

template <class T>
class RawVendor {
  using Routines = myriad::detail::vendor::Routines<myriad::detail::Scalar<T>>;
  using Cuda = myriad::detail::CudaElement<T>;
  using Matrices = myriad::BatchedMatrix<T>;

 public:
  /// `a` and `b` are the inputs, and are kept.
  RawVendor(const Case& job, const Matrices& a, const Matrices& b)
      : job_(job), n_(job.n), count_(static_cast<int>(job.batch)), cols_(static_cast<int>(b.cols())), a_(a), b_(b) {
    int work_size = 0;
    check(Routines::getrf_work_size(solver_, n_, n_, nullptr, n_, &work_size));
    work_ = myriad::Array<T>(gpu_, work_size);
  }

  /// The time of the fastest way to do the job. Steps are timed apart, so that each may take its own best way.
  double best_microseconds() {
    const std::string& op = job_.op;
    if (op == "gemm" || op == "gemv") return product();
    if (op == "getrf") return getrf();
    const double factoring = op == "getrs" || op == "getri" ? 0 : keeping_inputs() + getrf();
    if (op == "slogdet") return factoring;
    myriad::copy(gpu_, a_, lu_);
    myriad::getrf(gpu_, lu_, pivots_, info_);
    if (job_.has_right_sides()) return factoring + substitute([&] { myriad::copy(gpu_, b_, x_); });
    return std::min(factoring + getri(), op == "inverse" ? matinv() : unavailable);
  }

 private:
  static constexpr double unavailable = std::numeric_limits<double>::infinity();

  template <class Status>
  static void check(Status status) {
    myriad::detail::vendor::check(status, "in the benchmark");
  }

  static Cuda* at(const Matrices& matrices, int index) {
    return reinterpret_cast<Cuda*>(const_cast<T*>(matrices.slice(index, 1).data()));
  }

  /// Backend::vendor is timed beside the routines that it calls, to show what it adds.
  [[nodiscard]] bool same_routines() const { return job_.variant == "vendor"; }

  /// Like the call that they stand beside, those routines then work on copies of the inputs.
  double keeping_inputs() {
    const Action run = [&] {
      myriad::copy(gpu_, a_, lu_);
      if (job_.has_right_sides()) myriad::copy(gpu_, b_, x_);
    };
    return same_routines() ? measure([] {}, run).microseconds : 0;
  }

  [[nodiscard]] int* pivots_at(int index) { return pivots_.data() + myriad::Index{index} * n_; }

  /// The batched getrf and getri give each matrix one block, which for a few large ones takes up to seconds.
  double unless_hopeless(const Action& restore, const Action& batched) {
    return n_ >= 1024 && count_ <= n_ / 256 ? unavailable : measure(restore, batched).microseconds;
  }

  template <class Call>
  double solver_loop(const Action& restore, Call call) {
    if (!suits_solver_loop(n_, count_)) return unavailable;
    const Action run = [&] {
      for (int i = 0; i < count_; ++i) check(call(i));
    };
    return measure(restore, run).microseconds;
  }

  double getrf() {
    const Action restore = [&] { myriad::copy(gpu_, a_, lu_); };
    const double loop = solver_loop(restore, [&](int i) {
      return Routines::getrf(solver_, n_, n_, at(lu_, i), n_, reinterpret_cast<Cuda*>(work_.data()), pivots_at(i),
                             info_.data() + i);
    });
    const Action batched = [&] {
      check(Routines::getrf_batched(blas_, n_, lu_.pointers(), n_, pivots_.data(), info_.data(), count_));
    };
    return std::min(loop, unless_hopeless(restore, batched));
  }

  double substitute(const Action& restore) {
    const double loop = solver_loop(restore, [&](int i) {
      return Routines::getrs(solver_, operation(), n_, cols_, at(lu_, i), n_, pivots_at(i), at(x_, i), n_,
                             info_.data());
    });
    const Action batched = [&] {
      int bad_argument = 0;
      check(Routines::getrs_batched(blas_, operation(), n_, cols_, lu_.pointers(), n_, pivots_.data(), x_.pointers(),
                                    n_, &bad_argument, count_));
    };
    // Without the row swaps, which is to the vendor's advantage.
    const Action triangles = [&] {
      const auto trsm = for_type<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched);
      for (const bool lower : {true, false}) {
        check(trsm(blas_, CUBLAS_SIDE_LEFT, lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER, operation(),
                   lower ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, n_, cols_, &one_, lu_.pointers(), n_, x_.pointers(),
                   n_, count_));
      }
    };
    return std::min({loop, measure(restore, batched).microseconds,
                     same_routines() ? unavailable : measure(restore, triangles).microseconds});
  }

  double getri() {
    const Action batched = [&] {
      check(Routines::getri_batched(blas_, n_, lu_.pointers(), n_, pivots_.data(), x_.pointers(), n_, info_.data(),
                                    count_));
    };
    return std::min(unless_hopeless([] {}, batched),
                    same_routines() ? unavailable : substitute([&] { x_.set_identity(); }));
  }

  double matinv() {
    if (n_ > 32 || same_routines()) return unavailable;
    const auto call =
        for_type<T>(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched, cublasZmatinvBatched);
    return measure([] {}, [&] { check(call(blas_, n_, a_.pointers(), n_, x_.pointers(), n_, info_.data(), count_)); })
        .microseconds;
  }

  double product() {
    const Cuda zero{};
    const myriad::Index square = myriad::Index{n_} * n_;
    const Action run = [&] {
      check(job_.op == "gemv"
                ? Routines::gemv_strided(blas_, operation(), n_, n_, &one_, at(a_, 0), n_, square, at(b_, 0), 1, n_,
                                         &zero, at(x_, 0), 1, n_, count_)
                : Routines::gemm_strided(blas_, operation(), CUBLAS_OP_N, n_, n_, n_, &one_, at(a_, 0), n_, square,
                                         at(b_, 0), n_, square, &zero, at(x_, 0), n_, square, count_));
    };
    return measure([] {}, run).microseconds;
  }

  [[nodiscard]] cublasOperation_t operation() const { return job_.variant == "transposed" ? CUBLAS_OP_T : CUBLAS_OP_N; }

  const Case& job_;
  int n_, count_, cols_;
  const Matrices& a_;
  const Matrices& b_;
  const myriad::Context& gpu_ = a_.context();
  cublasHandle_t blas_ = myriad::detail::vendor::Session(gpu_).blas();
  cusolverDnHandle_t solver_ = myriad::detail::vendor::Session(gpu_).solver();
  const Cuda one_ = myriad::detail::bit_cast<Cuda>(T(1));
  Matrices lu_{gpu_, count_, n_, n_};
  Matrices x_{gpu_, count_, n_, cols_};
  myriad::Array<int> pivots_{gpu_, job_.batch * n_};
  myriad::Array<int> info_{gpu_, count_};
  myriad::Array<T> work_{gpu_, 0};
};

}  // namespace benchmark
