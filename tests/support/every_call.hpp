// Every form that writes into the caller's storage, with all that storage made beforehand.
#pragma once

#include "checks.hpp"

namespace test {

template <class T>
class EveryCall {
  static constexpr Precision type = precision<T>;

 public:
  static constexpr int batch = 3;
  static constexpr int nrhs = 2;

  EveryCall(const myriad::Context& ctx, int n) : ctx_(ctx), n_(n) { refill(0); }

  /// New inputs in the same storage.
  void refill(unsigned seed) {
    Engine engine(seed);
    matrices_ = tame_matrices(type, batch, n_, engine);
    right_sides_ = random_matrices(type, batch, n_, nrhs, engine);
    a_.copy_from(flatten<T>(matrices_));
    b_.copy_from(flatten<T>(right_sides_));
  }

  void run() {
    const myriad::Backend path = backend();
    myriad::copy(ctx_, a_, lu_);
    myriad::getrf(ctx_, lu_, pivots_, info_, path);
    myriad::copy(ctx_, b_, part(x_, 0));
    myriad::getrs(ctx_, Op::none, lu_, pivots_, part(x_, 0), path);
    myriad::solve(ctx_, a_, b_, part(x_, 1), info_, path);
    myriad::solve_and_det(ctx_, a_, b_, part(x_, 2), info_, flat(dets_, 0), path);
    myriad::solve_and_slogdet(ctx_, a_, b_, part(x_, 3), info_, flat(signs_, 0), flat(logs_, 0), path);

    myriad::getri(ctx_, lu_, pivots_, part(inverses_, 0), info_, path);
    myriad::inverse(ctx_, a_, part(inverses_, 1), info_, path);
    myriad::inverse_and_det(ctx_, a_, part(inverses_, 2), info_, flat(dets_, 1), path);
    myriad::inverse_and_slogdet(ctx_, a_, part(inverses_, 3), info_, flat(signs_, 1), flat(logs_, 1), path);

    myriad::det(ctx_, a_, flat(dets_, 2), path);
    myriad::slogdet(ctx_, a_, flat(signs_, 2), flat(logs_, 2), path);
    myriad::det_from_lu(ctx_, lu_, pivots_, flat(dets_, 3), path);
    myriad::slogdet_from_lu(ctx_, lu_, pivots_, flat(signs_, 3), flat(logs_, 3), path);
    myriad::count_failures(ctx_, info_, failures_);

    myriad::fill(ctx_, products_, 1);
    myriad::gemm(ctx_, Op::none, Op::none, 1, a_, b_.slice(0, 1), 0, products_.block(0, 0, n_, nrhs), path);
    myriad::gemv(ctx_, Op::none, 1, a_, b_.block(0, 0, n_, 1), 1, products_.block(0, nrhs, n_, 1), path);
  }

  void check() const {
    const Matrices x = download(x_);
    const Matrices inverses = download(inverses_);
    const Matrices products = download(products_);
    const std::vector<T> dets = dets_.to_host();
    const std::vector<T> signs = signs_.to_host();
    const std::vector<RealOf<T>> logs = logs_.to_host();
    for (std::size_t member = 0; member < batch; ++member) {
      const Dense& a = matrices_[member];
      const Dense& b = right_sides_[member];
      const Elimination exact = eliminate(a);
      const Value det = exact.sign * std::exp(exact.log_abs);
      for (std::size_t i = member; i < x.size(); i += batch) {
        CAPTURE(i);
        CHECK(solve_ratio(type, a, x[i], b) < ratio_limit);
        CHECK(inverse_ratio(type, a, inverses[i]) < ratio_limit);
        CHECK(std::abs(Value(dets[i]) / det - 1.0) < ratio_limit * n_ * type.eps);
        CHECK(std::abs(Value(signs[i] * std::exp(logs[i])) / det - 1.0) < ratio_limit * n_ * type.eps);
      }
      CHECK(is_close<T>(products[member].column(1), a * right_sides_[0].column(1)));
      CHECK(is_close<T>(products[member].column(nrhs), a * b.column(0) - Dense(n_, 1, -1)));
    }
    CHECK(failures_.to_host()[0].first == -1);
  }

  [[nodiscard]] std::vector<T> results() const {
    std::vector<T> all;
    for (const auto& values : {x_.to_host(), inverses_.to_host(), dets_.to_host(), signs_.to_host()}) {
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }

 private:
  /// Each kind of result is computed in this many ways.
  static constexpr Index ways = 4;

  static BatchedView<T> part(BatchedMatrix<T>& all, Index way) { return all.slice(way * batch, batch); }

  template <class Element>
  static myriad::ArrayView<Element> flat(Array<Element>& all, Index way) {
    return all.slice(way * batch, batch);
  }

  myriad::Context ctx_;
  int n_;
  Matrices matrices_, right_sides_;
  BatchedMatrix<T> a_{ctx_, batch, n_, n_}, lu_{ctx_, batch, n_, n_}, inverses_{ctx_, ways * batch, n_, n_};
  BatchedMatrix<T> b_{ctx_, batch, n_, nrhs}, x_{ctx_, ways * batch, n_, nrhs}, products_{ctx_, batch, n_, nrhs + 1};
  Array<int> pivots_{ctx_, Index{batch} * n_}, info_{ctx_, batch};
  Array<T> dets_{ctx_, ways * batch}, signs_{ctx_, ways * batch};
  Array<RealOf<T>> logs_{ctx_, ways * batch};
  Array<myriad::Failures> failures_{ctx_, 1};
};

}  // namespace test
