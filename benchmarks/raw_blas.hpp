// The cuBLAS calls from which a user would compose the routines that it lacks. Each returns its time.
#pragma once

#include <algorithm>

#include "raw_vendor.hpp"

namespace benchmark {

template <class T>
class RawBlas {
  using Routines = myriad::detail::vendor::Routines<myriad::detail::Scalar<T>>;
  using Cuda = myriad::detail::CudaElement<T>;
  using Matrices = myriad::BatchedMatrix<T>;

 public:
  RawBlas(const myriad::Context& gpu, myriad::Index batch) : gpu_(gpu), count_(static_cast<int>(batch)) {}

  /// An m x k matrix, perhaps stored transposed, times one of k x n: the quicker of gemm and gemv.
  [[nodiscard]] double product(int m, int n, int k, bool adds = false, cublasOperation_t op = CUBLAS_OP_N) const {
    const int rows = op == CUBLAS_OP_N ? m : k;
    const int cols = op == CUBLAS_OP_N ? k : m;
    Matrices a = random_batch<T>(gpu_, count_, rows, cols);
    Matrices b = random_batch<T>(gpu_, count_, k, n);
    Matrices c(gpu_, count_, m, n);
    const Cuda beta = adds ? one_ : Cuda{};
    const double general = time([&] {
      return Routines::gemm_strided(blas_, op, CUBLAS_OP_N, m, n, k, &one_, raw(a), rows, stride(a), raw(b), k,
                                    stride(b), &beta, raw(c), m, stride(c), count_);
    });
    if (n > 1) return general;
    return std::min(general, time([&] {
                      return Routines::gemv_strided(blas_, op, rows, cols, &one_, raw(a), rows, stride(a), raw(b), 1, k,
                                                    &beta, raw(c), 1, m, count_);
                    }));
  }

  [[nodiscard]] double trsm(Matrices& t, const Matrices& b) const {
    const auto call = for_type<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched);
    const auto n = static_cast<int>(t.rows());
    Matrices x = b.clone();
    return time(
        [&] {
          return call(blas_, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n,
                      static_cast<int>(b.cols()), &one_, t.pointers(), n, x.pointers(), n, count_);
        },
        [&] { myriad::copy(gpu_, b, x); });
  }

  /// With the whole batch as one matrix.
  [[nodiscard]] double geam(Matrices& a, Matrices& b, Matrices& c) const {
    const auto call = for_type<T>(cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam);
    const auto rows = static_cast<int>(std::max<myriad::Index>(count_, stride(a)));
    const auto cols = static_cast<int>(a.size() / rows);
    return time([&] {
      return call(blas_, CUBLAS_OP_N, CUBLAS_OP_N, rows, cols, &one_, raw(a), rows, &one_, raw(b), rows, raw(c), rows);
    });
  }

  /// The vendor's best way to do a job of the LU family.
  [[nodiscard]] double lu(const char* op, int n, int nrhs = 1) const {
    const Case job{op, "plain", '?', n, count_, nrhs};
    const Matrices a = random_batch<T>(gpu_, count_, n, n);
    const Matrices b = random_batch<T>(gpu_, count_, n, job.has_right_sides() ? nrhs : n);
    return RawVendor<T>(job, a, b).best_microseconds();
  }

 private:
  static Cuda* raw(Matrices& matrices) { return reinterpret_cast<Cuda*>(matrices.data()); }
  static myriad::Index stride(const Matrices& matrices) { return matrices.rows() * matrices.cols(); }

  template <class Call>
  static double time(Call call, const Action& restore = [] {}) {
    return measure(restore, [&] { myriad::detail::vendor::check(call(), "in the benchmark"); }).microseconds;
  }

  const myriad::Context& gpu_;
  int count_;
  cublasHandle_t blas_ = myriad::detail::vendor::Session(gpu_).blas();
  const Cuda one_ = myriad::detail::bit_cast<Cuda>(T(1));
};

}  // namespace benchmark
