// The cases that cuBLAS can do only as a composition of calls, or not at all.
//
// A step of a composition for which cuBLAS has no call costs the vendor only its bytes.
#pragma once

#include <functional>
#include <map>
#include <random>

#include "case.hpp"
#include "in_kernel.hpp"
#include "raw_blas.hpp"
#include "support/batches.hpp"
#include "support/reference.hpp"

namespace benchmark {

template <class T>
class Routine {
  using Real = test::RealOf<T>;
  using Dense = test::Dense;
  using Matrices = myriad::BatchedMatrix<T>;
  using Op = myriad::Op;
  /// The same kind of number in the other precision.
  using OtherReal = std::conditional_t<std::is_same_v<Real, float>, double, float>;
  using Other = std::conditional_t<test::is_complex<T>, std::complex<OtherReal>, OtherReal>;
  static constexpr test::Precision type = test::precision<T>;

  struct Outcome {
    Timing ours;
    /// What must move for each matrix, in elements, and its multiply-adds.
    double elements, products;
    double error_ratio;
    std::function<double()> vendor;
  };

 public:
  Routine(const myriad::Context& gpu, const Case& job, const Ceilings& ceilings)
      : gpu_(gpu), job_(job), ceilings_(ceilings) {}

  Result run(bool with_vendor) {
    static const std::map<std::string, Outcome (Routine::*)()> by_name{{"ger", &Routine::ger},
                                                                       {"trsm", &Routine::trsm},
                                                                       {"geam", &Routine::geam},
                                                                       {"transpose", &Routine::transpose},
                                                                       {"identity", &Routine::identity},
                                                                       {"convert", &Routine::convert},
                                                                       {"norm", &Routine::norm},
                                                                       {"rcond", &Routine::rcond},
                                                                       {"refine", &Routine::refine},
                                                                       {"row_ratio", &Routine::row_ratio},
                                                                       {"row_update", &Routine::replace},
                                                                       {"column_update", &Routine::replace},
                                                                       {"rank_update", &Routine::rank_update},
                                                                       {"shifted_getrf", &Routine::shifted},
                                                                       {"masked_getrs", &Routine::masked},
                                                                       {"inverse_in_double", &Routine::in_double},
                                                                       {"slogdet_in_double", &Routine::in_double},
                                                                       {"solve_in_kernel", &Routine::in_kernel}};
    const Outcome outcome = job_.is_mixed() ? mixed() : (this->*by_name.at(job_.op))();
    const bool wide = sizeof(Real) == 8 || job_.is_widened();
    const double bytes = outcome.elements * sizeof(T) * static_cast<double>(job_.batch);
    const double flops = outcome.products * (type.complex ? 8 : 2) * static_cast<double>(job_.batch);
    return {outcome.ours, with_vendor && outcome.vendor ? std::optional(outcome.vendor()) : std::nullopt,
            ceilings_.floor(bytes, flops, wide), outcome.error_ratio};
  }

 private:
  [[nodiscard]] double moving(double elements) const {
    return elements * sizeof(T) * static_cast<double>(job_.batch) / ceilings_.bytes_per_microsecond;
  }

  template <class Batch>
  [[nodiscard]] Dense last(const Batch& matrices) const {
    return test::download(gpu_, matrices.slice(matrices.batch() - 1, 1)).front();
  }

  /// Applied to a random vector, so that large cases are checked in quadratic time.
  [[nodiscard]] double residual(const Dense& a, const Dense& x, const Dense& b) const {
    test::Engine engine(1);
    const Dense v = test::random_matrix(type, x.cols(), 1, engine);
    return (a * (x * v) - b * v).norm() / (a.rows() * type.eps * a.norm() * x.norm() * v.norm());
  }

  static double distance(const Dense& found, const Dense& exact) {
    return (found - exact).norm() / (type.eps * exact.norm());
  }

  static Timing time(const Action& run) {
    return measure([] {}, run);
  }
  Timing time_in_place(const Action& run) {
    return measure([&] { myriad::copy(gpu_, a_, out_); }, run);
  }

  Outcome ger() {
    const Timing ours = time_in_place([&] { myriad::ger(gpu_, 1, b_, x_, out_); });
    return {ours, 2 * square_ + 2 * n_, square_, distance(last(out_), last(a_) + last(b_) * last(x_).transposed()),
            [&] { return blas_.product(n_, n_, 1, true); }};
  }

  /// With the upper triangle of LU factors.
  Outcome trsm() {
    myriad::getrf(gpu_, a_, pivots_, info_);
    const Timing ours = measure([&] { myriad::copy(gpu_, b_, x_); },
                                [&] {
                                  myriad::trsm(gpu_, myriad::Side::left, myriad::Triangle::upper, Op::none,
                                               myriad::Diagonal::stored, 1, a_, x_);
                                });
    const Dense upper = Dense::of(n_, n_, [lu = last(a_)](int i, int j) { return i <= j ? lu(i, j) : 0; });
    const double sectors = std::min(square_, n_ * (n_ + 32.0 / sizeof(T)) / 2);
    return {ours, sectors + 2.0 * n_ * cols_, square_ * cols_ / 2, residual(upper, last(x_), last(b_)),
            [&] { return blas_.trsm(a_, b_); }};
  }

  Outcome geam() {
    const Matrices b = random_batch<T>(gpu_, job_.batch, n_, n_, 3);
    const Timing ours = time([&] { myriad::geam(gpu_, Op::none, Op::none, 2, a_, 3, b, out_); });
    return {ours, 3 * square_, 0, distance(last(out_), 2.0 * last(a_) + 3.0 * last(b)), [&] {
              Matrices other = a_.clone();
              return blas_.geam(a_, other, out_);
            }};
  }

  /// The vendor multiplies by the identity.
  Outcome transpose() {
    const Timing ours = time([&] { myriad::transpose(gpu_, a_, out_); });
    return {ours, 2 * square_, 0, distance(last(out_), last(a_).transposed()),
            [&] { return blas_.product(n_, n_, n_, false, CUBLAS_OP_T); }};
  }

  Outcome identity() {
    const Timing ours = time([&] { myriad::set_identity(gpu_, out_); });
    return {ours, square_, 0, distance(last(out_), Dense::identity(n_)), {}};
  }

  Outcome convert() {
    myriad::BatchedMatrix<Other> other(gpu_, job_.batch, n_, n_);
    const Timing ours = time([&] { myriad::convert(gpu_, a_, other); });
    return {ours,
            square_ + square_ * sizeof(Other) / sizeof(T),
            0,
            distance(last(other), last(a_).template rounded_to<Other>()),
            {}};
  }

  Outcome norm() {
    const Timing ours = time([&] { myriad::norm(gpu_, a_, myriad::Norm::one, reals_); });
    return {ours, square_ + 1, 0, std::abs(reals_.to_host().back() / last(a_).norm() - 1) / (n_ * type.eps), {}};
  }

  Outcome rcond() {
    const myriad::Lu<T> lu(a_);
    const Timing ours = time([&] { myriad::rcond_from_lu(gpu_, lu.factors(), reals_); });
    const double exact = 1 / (last(a_).norm() * last(myriad::inverse(a_.slice(job_.batch - 1, 1)).inverse).norm());
    return {ours, square_ + 1, square_ * n_, std::abs(reals_.to_host().back() - exact) / (n_ * type.eps),
            [&] { return blas_.lu("getri", n_) + blas_.product(n_, n_, n_) + moving(5 * square_); }};
  }

  /// One step, with the backward error before and after.
  Outcome refine() {
    const myriad::Lu<T> lu(a_);
    const Matrices rough = lu.solve(b_);
    const Timing ours =
        measure([&] { myriad::copy(gpu_, rough, x_); },
                [&] { myriad::refine(gpu_, Op::none, a_, lu.factors(), lu.pivots(), b_, x_, reals_, 1); });
    return {ours, 2 * square_ + 3.0 * n_ * cols_, 3 * square_ * cols_, residual(last(a_), last(x_), last(b_)),
            [&] { return 2 * blas_.product(n_, cols_, n_, true) + blas_.lu("getrs", n_, cols_); }};
  }

  Outcome row_ratio() {
    const Timing ours = time([&] { myriad::det_ratio(gpu_, a_, myriad::row_change(0, b_), values_); });
    const Dense column = last(a_).column(0);
    const Dense row = last(b_).transposed();
    const double error = std::abs(test::Value(values_.to_host().back()) - (row * column)(0, 0));
    return {ours, 2.0 * n_ + 1, 0, error / (type.eps * column.norm() * row.norm()),
            [&] { return blas_.product(1, 1, n_, false, CUBLAS_OP_T); }};
  }

  /// `a_` stands for an inverse B. The new one times (I + u w) is B.
  [[nodiscard]] double update_error(Op op, const Dense& u, const Dense& w) const {
    return residual(test::apply(op, last(out_)), Dense::identity(n_) + u * w, test::apply(op, last(a_)));
  }

  Outcome replace() {
    const Op op = job_.op == "row_update" ? Op::none : Op::transpose;
    const auto change = op == Op::none ? myriad::row_change(0, b_) : myriad::column_change(0, b_);
    const Timing ours = time_in_place([&] { myriad::update_inverse(gpu_, out_, change, info_); });
    const Dense unit = Dense::identity(n_).column(0);
    return {ours, 2 * square_ + n_, 2 * square_,
            update_error(op, unit, last(b_).transposed() * test::apply(op, last(a_)) - unit.transposed()), [this, op] {
              return blas_.product(n_, 1, n_, false, op == Op::none ? CUBLAS_OP_T : CUBLAS_OP_N) +
                     blas_.product(n_, n_, 1, true);
            }};
  }

  Outcome rank_update() {
    const int k = cols_;
    const Timing ours =
        time_in_place([&] { myriad::update_inverse(gpu_, out_, myriad::low_rank_change(b_, x_), info_); });
    return {ours, 2 * square_ + 2.0 * n_ * k, 3 * square_ * k,
            update_error(Op::none, last(b_), last(x_).transposed() * last(a_)), [this, k] {
              return blas_.product(n_, k, n_) + blas_.product(n_, k, n_, false, CUBLAS_OP_T) +
                     blas_.product(k, k, n_, true, CUBLAS_OP_T) + (k > 1 ? blas_.lu("solve", k, n_) : 0) +
                     blas_.product(n_, n_, k, true);
            }};
  }

  Outcome shifted() {
    const Timing ours = time([&] { myriad::getrf_shifted(gpu_, -4, a_, 1, out_, pivots_, info_); });
    myriad::getrs(gpu_, Op::none, out_, pivots_, b_, x_);
    return {ours, 2 * square_ + lists_, square_ * n_ / 3,
            residual(Dense::identity(n_) - 4.0 * last(a_), last(x_), last(b_)),
            [&] { return moving(2 * square_) + blas_.lu("getrf", n_); }};
  }

  /// Half of the systems, at random. The vendor gets a pointer array of those for nothing.
  Outcome masked() {
    std::vector<int> entries(static_cast<std::size_t>(job_.batch), 1);
    std::generate(entries.begin(), entries.end() - 1,
                  [engine = test::Engine(1)]() mutable { return static_cast<int>(engine() % 2); });
    const myriad::Lu<T> lu(a_);
    info_.copy_from(entries);
    const Timing ours = time([&] { myriad::getrs(gpu_, Op::none, lu.factors(), lu.pivots(), b_, x_, info_); });
    return {ours, (square_ + lists_) / 2 + n_ * cols_ + lists_ / n_, square_ * cols_ / 2,
            residual(last(a_), last(x_), last(b_)),
            [&] { return RawBlas<T>(gpu_, (job_.batch + 1) / 2).lu("getrs", n_, cols_); }};
  }

  [[nodiscard]] double log_error(const Dense& a, double eps) const {
    const double exact = test::eliminate(a).log_abs;
    const double condition = a.norm() * last(myriad::inverse(test::upload<T>(gpu_, {a})).inverse).norm();
    return std::abs(reals_.to_host().back() - exact) / (eps * a.rows() * condition + type.eps * std::abs(exact));
  }

  Outcome in_double() {
    const bool inverts = job_.op == "inverse_in_double";
    const Timing ours = time([&] {
      inverts ? myriad::inverse(gpu_, a_, out_, info_, myriad::in_double)
              : myriad::slogdet(gpu_, a_, values_, reals_, myriad::in_double);
    });
    return {ours, inverts ? 2 * square_ : square_, square_ * n_ / (inverts ? 1 : 3),
            inverts ? residual(last(a_), last(out_), Dense::identity(n_)) : log_error(last(a_), test::eps<double>),
            [this, inverts] {
              return moving((inverts ? 6 : 3) * square_) +
                     RawBlas<Other>(gpu_, job_.batch).lu(inverts ? "inverse" : "getrf", n_);
            }};
  }

  /// The kernel reads its systems from memory, where the vendor's must be.
  Outcome in_kernel() {
    using Cuda = myriad::detail::CudaElement<T>;
    const auto raw = [](Matrices& matrices) { return reinterpret_cast<Cuda*>(matrices.data()); };
    const Timing ours = time([&] { solve_in_kernel(n_, job_.batch, raw(a_), raw(b_), raw(x_)); });
    return {ours, square_ + 2 * n_, square_ * n_ / 3, residual(last(a_), last(x_), last(b_)),
            [&] { return blas_.lu("solve", n_); }};
  }

  /// Sizes from n / 4 to n, at random. The vendor gets them padded to n for nothing.
  Outcome mixed() {
    const std::string op = job_.op.substr(job_.op.find('_') + 1);
    std::vector<int> list(static_cast<std::size_t>(job_.batch));
    test::Engine engine(1);
    double cubes = 0;
    for (int& n : list) cubes += std::pow(n = std::uniform_int_distribution((n_ + 3) / 4, n_)(engine), 3);
    const myriad::MixedSizes sizes(gpu_, list);
    const myriad::MixedView a(sizes, a_.data());
    const myriad::MixedView out(sizes, out_.data());
    const myriad::MixedView b(sizes, b_.data(), cols_);
    const myriad::MixedView x(sizes, x_.data(), cols_);
    const myriad::ArrayView<int> pivots = pivots_.slice(0, sizes.total_rows());
    const Action getrf = [&] { myriad::getrf(gpu_, out, pivots, info_); };
    const Action getrs = [&] { myriad::getrs(gpu_, Op::none, out, pivots, b, x); };
    const std::map<std::string, Action> calls{{"getrs", getrs},
                                              {"inverse", [&] { myriad::inverse(gpu_, a, out, info_); }},
                                              {"solve", [&] { myriad::solve(gpu_, a, b, x, info_); }},
                                              {"slogdet", [&] { myriad::slogdet(gpu_, a, values_, reals_); }}};
    Timing ours = time_in_place(getrf);
    getrs();
    if (op != "getrf") ours = time(calls.at(op));

    const auto at_end = [&](const auto& view) { return last(view.matrix(job_.batch - 1)); };
    const double error = op == "slogdet"   ? log_error(at_end(a), type.eps)
                         : op == "inverse" ? residual(at_end(a), at_end(out), Dense::identity(list.back()))
                                           : residual(at_end(a), at_end(x), at_end(b));
    const auto mean = [&](auto total) { return static_cast<double>(total) / static_cast<double>(job_.batch); };
    const double elements = mean(sizes.total_elements()) * (op == "getrf" || op == "inverse" ? 2 : 1) +
                            (job_.has_right_sides() ? 2 * mean(sizes.total_rows()) * cols_ : 0);
    return {ours, elements, op == "getrs" ? 0 : mean(cubes) / (op == "inverse" ? 1 : 3), error,
            [this, op] { return blas_.lu(op.c_str(), n_, cols_); }};
  }

  const myriad::Context& gpu_;
  const Case& job_;
  const Ceilings& ceilings_;
  const int n_ = job_.n, cols_ = job_.nrhs;
  /// The elements of a matrix, and the room that its pivots take in elements.
  const double square_ = 1.0 * n_ * n_, lists_ = 1.0 * n_ * sizeof(int) / sizeof(T);
  RawBlas<T> blas_{gpu_, job_.batch};
  Matrices a_ = random_batch<T>(gpu_, job_.batch, n_, n_, 1), out_{gpu_, job_.batch, n_, n_};
  Matrices b_ = random_batch<T>(gpu_, job_.batch, n_, cols_, 2), x_ = random_batch<T>(gpu_, job_.batch, n_, cols_, 3);
  myriad::Array<int> pivots_{gpu_, job_.batch * n_}, info_{gpu_, job_.batch};
  myriad::Array<T> values_{gpu_, job_.batch};
  myriad::Array<Real> reals_{gpu_, job_.batch};
};

}  // namespace benchmark
