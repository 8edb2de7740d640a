// The cases of the Cholesky and QR families.
#pragma once

#include <algorithm>
#include <functional>

#include "problem.hpp"
#include "raw_decompositions.hpp"

namespace benchmark {

template <class T>
class Decomposition {
  using Dense = test::Dense;
  using Matrices = myriad::BatchedMatrix<T>;
  static constexpr test::Precision type = test::precision<T>;
  static constexpr myriad::Triangle lower = myriad::Triangle::lower;

  struct Outcome {
    Timing ours;
    /// What must move for each matrix, and its multiply-adds.
    double bytes, products;
    double error_ratio;
    std::function<double(RawDecompositions<T>&&)> vendor;
  };

 public:
  Decomposition(const myriad::Context& gpu, const Case& job) : gpu_(gpu), job_(job) {}

  Result run(const Ceilings& ceilings, bool with_vendor) {
    const bool is_qr = job_.is_qr();
    if (!is_qr) {
      Matrices identity(gpu_, 1, n_, n_);
      identity.set_identity();
      myriad::geam(gpu_, myriad::Op::none, myriad::Op::none, 1, a_, n_, identity, a_);
    }
    load_();
    const Outcome outcome = is_qr ? qr() : cholesky();
    const auto batch = static_cast<double>(job_.batch);
    return {outcome.ours, with_vendor ? std::optional(outcome.vendor({a_, b_})) : std::nullopt,
            ceilings.floor(batch * outcome.bytes, batch * outcome.products * (type.complex ? 8 : 2),
                           sizeof(test::RealOf<T>) == 8),
            outcome.error_ratio};
  }

 private:
  using Raw = RawDecompositions<T>;

  template <class Batch>
  [[nodiscard]] Dense last(const Batch& matrices) const {
    return test::download(gpu_, matrices.slice(matrices.batch() - 1, 1)).front();
  }

  static Dense hermitian(const Dense& a) {
    return Dense::of(a.rows(), a.cols(), [&](int i, int j) {
      return i > j ? a(i, j) : i == j ? a(i, i).real() : std::conj(a(j, i));
    });
  }

  /// The sectors that one triangle touches, on average over packed matrices.
  [[nodiscard]] double triangle_bytes() const {
    constexpr myriad::Index matrices = sector_bytes / sizeof(T);
    myriad::Index sectors = 0;
    for (myriad::Index line = 0, end = 0; line < matrices * n_; ++line) {
      const myriad::Index first = std::max(end, (line * n_ + line % n_) / matrices);
      end = myriad::detail::divide_up((line + 1) * n_, matrices);
      sectors += end - first;
    }
    return static_cast<double>(sectors * myriad::Index{sizeof(T)});
  }

  /// Residuals are applied to a random vector, so that large cases are checked in quadratic time.
  [[nodiscard]] static Dense probe(int rows) {
    test::Engine engine(1);
    return test::random_matrix(type, rows, 1, engine);
  }

  [[nodiscard]] double ratio(const Dense& residual, double scale) const {
    return residual.norm() / (m_ * type.eps * scale);
  }

  Outcome cholesky() {
    const Dense a = hermitian(last(a_));
    const Dense v = probe(n_);
    const double cube = 1.0 * n_ * n_ * n_;
    const Action potrf = [&] { myriad::potrf(gpu_, lower, view_, info_, backend_); };
    if (job_.op == "potrf") {
      const Timing ours = measure(load_, potrf);
      const Dense l = Dense::of(n_, n_, [all = last(view_)](int i, int j) { return i >= j ? all(i, j) : 0; });
      return {ours, 2 * triangle_bytes() + sizeof(int), cube / 6,
              ratio(l * (l.adjoint() * v) - a * v, a.norm() * v.norm()), &Raw::potrf};
    }
    if (job_.op == "potri") {
      const Action factor = [&] {
        load_();
        potrf();
      };
      const Timing ours = measure(factor, [&] { myriad::potri(gpu_, lower, view_, info_); });
      const Dense inverse = hermitian(last(view_));
      return {ours, 2 * triangle_bytes() + sizeof(int), cube / 3,
              ratio(a * (inverse * v) - v, a.norm() * inverse.norm() * v.norm()), &Raw::potri};
    }
    const bool fused = job_.op != "potrs";
    if (!fused) potrf();
    const Timing ours =
        fused ? measure([] {}, [&] { myriad::solve_positive_definite(gpu_, view_, b_, x_, info_, backend_); })
              : measure([&] { myriad::copy(gpu_, b_, x_); }, [&] { myriad::potrs(gpu_, lower, view_, x_); });
    return {ours, triangle_bytes() + 2.0 * n_ * job_.nrhs * sizeof(T) + (fused ? sizeof(int) : 0),
            (fused ? cube / 6 : 0) + 1.0 * n_ * n_ * job_.nrhs, test::solve_ratio(type, a, last(x_), last(b_)) / n_,
            [fused](Raw&& raw) { return (fused ? raw.potrf() : 0) + raw.potrs(); }};
  }

  Outcome qr() {
    const Dense a = last(a_);
    const double bytes = 1.0 * m_ * n_ * sizeof(T);
    const double products = 1.0 * n_ * n_ * (m_ - n_ / 3.0);
    if (job_.op == "least_squares") {
      const Timing ours = measure([] {}, [&] { myriad::least_squares(gpu_, view_, b_, x_, info_, backend_); });
      const Dense x = last(x_);
      const Dense b = last(b_);
      return {ours, bytes + 1.0 * (m_ + n_) * job_.nrhs * sizeof(T) + sizeof(int), products + 2.0 * m_ * n_ * job_.nrhs,
              ratio(a.adjoint() * (b - a * x), a.norm() * (b.norm() + a.norm() * x.norm())), &Raw::least_squares};
    }
    Matrices q(gpu_, job_.op == "geqrf" ? 1 : job_.batch, m_, n_);
    const auto error = [&, v = probe(n_)](const Dense& upper) {
      const Dense r = Dense::of(n_, n_, [&](int i, int j) { return i <= j ? upper(i, j) : 0; });
      return ratio(last(q) * (r * v) - a * v, a.norm() * v.norm());
    };
    if (job_.op == "geqrf") {
      myriad::Array<T> tau(gpu_, job_.batch * n_);
      const Timing ours = measure(load_, [&] { myriad::geqrf(gpu_, view_, tau, info_, backend_); });
      myriad::orgqr(gpu_, view_.slice(job_.batch - 1, 1), tau.slice(tau.size() - n_, n_), q);
      return {ours, 2 * bytes + 1.0 * n_ * sizeof(T) + sizeof(int), products, error(last(view_)), &Raw::geqrf};
    }
    Matrices r(gpu_, job_.batch, n_, n_);
    const Timing ours = measure([] {}, [&] { myriad::qr(gpu_, view_, q, r, info_, backend_); });
    return {ours, 2 * bytes + 1.0 * n_ * n_ * sizeof(T) + sizeof(int), 2 * products, error(last(r)), &Raw::thin_qr};
  }

  const myriad::Context& gpu_;
  const Case& job_;
  const int m_ = job_.rows(), n_ = job_.n;
  const myriad::Backend backend_ = job_.variant == "vendor" ? myriad::Backend::vendor : myriad::Backend::automatic;
  Matrices a_ = random_batch<T>(gpu_, job_.batch, m_, n_, 1);
  Matrices b_ = random_batch<T>(gpu_, job_.batch, m_, job_.nrhs, 2), x_{gpu_, job_.batch, n_, job_.nrhs};
  Stored<T> stored_{gpu_, job_.variant, job_.batch, m_, n_};
  const myriad::BatchedView<T> view_ = stored_.view();
  const Action load_ = [this] { myriad::copy(gpu_, a_, view_); };
  myriad::Array<int> info_{gpu_, job_.batch};
};

}  // namespace benchmark
