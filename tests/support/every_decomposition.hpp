// Every form of the Cholesky and QR families that writes into the caller's storage, with that storage made beforehand.
#pragma once

#include "checks.hpp"

namespace test {

template <class T>
class EveryDecomposition {
 public:
  static constexpr int batch = 2;
  static constexpr int nrhs = 20;

  EveryDecomposition(const myriad::Context& ctx, int n) : ctx_(ctx), n_(n) {
    Engine engine(3);
    a_.copy_from(flatten<T>(Matrices(batch, positive_definite(precision<T>, n, 4, engine))));
    b_.copy_from(flatten<T>(random_matrices(precision<T>, batch, n, nrhs, engine)));
  }

  /// Solves a x = b in five ways.
  void run() {
    constexpr auto lower = myriad::Triangle::lower;
    myriad::solve_positive_definite(ctx_, a_, b_, way(0), info_);
    myriad::least_squares(ctx_, a_, b_, way(1), info_);
    myriad::logdet_positive_definite(ctx_, a_, log_det_);
    myriad::copy(ctx_, a_, q_);
    myriad::potrf(ctx_, lower, q_, info_);
    myriad::potrs(ctx_, lower, q_, b_, way(2));
    myriad::inverse_positive_definite(ctx_, a_, q_, info_);
    myriad::gemm(ctx_, Op::none, Op::none, 1, q_, b_, 0, way(3), myriad::Backend::native);
    myriad::qr(ctx_, a_, q_, r_, info_);
    myriad::gemm(ctx_, Op::adjoint, Op::none, 1, q_, b_, 0, way(4), myriad::Backend::native);
    myriad::trsm(ctx_, myriad::Side::left, myriad::Triangle::upper, Op::none, myriad::Diagonal::stored, 1, r_, way(4));
  }

  void check() const {
    const Dense a = download(a_)[0];
    const Matrices b = download(b_);
    const Matrices x = download(x_);
    for (std::size_t i = 0; i < x.size(); ++i) CHECK(solve_ratio(precision<T>, a, x[i], b[i % batch]) < ratio_limit);
    CHECK(std::abs(log_det_.to_host().back() - eliminate(a).log_abs) < ratio_limit * n_ * eps<T>);
  }

 private:
  BatchedView<T> way(Index number) { return x_.slice(number * batch, batch); }

  myriad::Context ctx_;
  int n_;
  BatchedMatrix<T> a_{ctx_, batch, n_, n_}, q_{ctx_, batch, n_, n_}, r_{ctx_, batch, n_, n_};
  BatchedMatrix<T> b_{ctx_, batch, n_, nrhs}, x_{ctx_, Index{5} * batch, n_, nrhs};
  Array<int> info_{ctx_, batch};
  Array<RealOf<T>> log_det_{ctx_, batch};
};

}  // namespace test
