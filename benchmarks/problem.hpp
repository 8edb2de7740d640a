// Sets up one case, times myriad's public call, and checks what it computed.
#pragma once

#include <numeric>
#include <optional>
#include <set>

#include "case.hpp"
#include "raw_vendor.hpp"
#include "support/batches.hpp"
#include "support/reference.hpp"

namespace benchmark {

inline constexpr std::size_t sector_bytes = 32;

/// A batch stored the way the case's variant says.
template <class T>
class Stored {
 public:
  Stored(const myriad::Context& gpu, const std::string& variant, myriad::Index batch, int rows, int cols)
      : owner_(gpu, batch, rows + (variant == "padded" ? int{sector_bytes / sizeof(T)} : 0), cols),
        view_(owner_.block(0, 0, rows, cols)) {
    if (variant == "row_major") view_ = {owner_.data(), batch, rows, cols, myriad::Layout::row_major};
    if (variant == "pointers") view_ = {owner_.pointers(), batch, rows, cols};
  }

  [[nodiscard]] const myriad::BatchedView<T>& view() const { return view_; }

 private:
  myriad::BatchedMatrix<T> owner_;
  myriad::BatchedView<T> view_;
};

template <class T>
class Problem {
  using Real = test::RealOf<T>;
  using Dense = test::Dense;
  static constexpr test::Precision type = test::precision<T>;

 public:
  Problem(const myriad::Context& gpu, const Case& job) : gpu_(gpu), job_(job) {}

  Result run(const Ceilings& ceilings, bool with_vendor) {
    Result result{time(), std::nullopt, floor(ceilings), 0};
    for (const myriad::Index index : std::set{myriad::Index{0}, job_.batch / 2, job_.batch - 1}) {
      result.error_ratio = test::worse(result.error_ratio, error_ratio(index));
    }
    if (with_vendor) result.vendor_microseconds = RawVendor<T>(job_, a_, b_).best_microseconds();
    return result;
  }

 private:
  [[nodiscard]] bool is(const char* op) const { return job_.op == op; }

  Timing time() {
    const auto a = input_.view();
    const auto b = right_.view();
    const auto x = output_.view();
    const Action load = [&] { myriad::copy(gpu_, a_.slice(0, a.batch()), a); };
    const Action nothing = [] {};
    load();
    myriad::copy(gpu_, b_, b);
    if (is("getrs") || is("getri")) myriad::getrf(gpu_, a, pivots_, info_.slice(0, a.batch()));

    Timing timing{};
    if (is("getrf")) {
      timing = measure(load, [&] { myriad::getrf(gpu_, a, pivots_, info_, backend_); });
    } else if (is("getrs")) {
      timing = measure([&] { myriad::copy(gpu_, b_, x); }, [&] { myriad::getrs(gpu_, op_, a, pivots_, x, backend_); });
    } else if (is("getri")) {
      timing = measure(nothing, [&] { myriad::getri(gpu_, a, pivots_, x, info_, backend_); });
    } else if (is("inverse")) {
      timing = measure(nothing, [&] { myriad::inverse(gpu_, a, x, info_, backend_); });
    } else if (is("solve")) {
      timing = measure(nothing, [&] { myriad::solve(gpu_, a, b, x, info_, backend_); });
    } else if (is("slogdet")) {
      timing = measure(nothing, [&] { myriad::slogdet(gpu_, a, sign_, log_abs_, backend_); });
    } else if (is("gemm")) {
      timing = measure(nothing, [&] { myriad::gemm(gpu_, op_, myriad::Op::none, 1, a, b, 0, x, backend_); });
    } else {
      timing = measure(nothing, [&] { myriad::gemv(gpu_, op_, 1, a, b, 0, x, backend_); });
    }
    return job_.variant == "allocating" ? time_allocating(load) : timing;
  }

  /// The one-liner or the Lu method that does the same job. Its result replaces the plain call's.
  Timing time_allocating(const Action& load) {
    const auto a = input_.view();
    const auto b = right_.view();
    if (is("slogdet")) {
      return measure([] {}, [&] { std::tie(sign_, log_abs_) = to_tuple(myriad::slogdet(gpu_, a)); });
    }
    load();
    std::optional<myriad::Lu<T>> lu(std::in_place, gpu_, a);
    if (is("getrf")) {
      const Timing timing = measure([&] { lu.reset(); }, [&] { lu.emplace(gpu_, a); });
      myriad::copy(gpu_, lu->factors(), a);
      return timing;
    }
    std::optional<myriad::BatchedMatrix<T>> x;
    const Timing timing = measure([&] { x.reset(); },
                                  [&] {
                                    x = is("getrs")     ? lu->solve(b)
                                        : is("getri")   ? lu->inverse()
                                        : is("inverse") ? myriad::inverse(gpu_, a).inverse
                                        : is("solve")   ? myriad::solve(gpu_, a, b).x
                                                        : myriad::matmul(gpu_, a, b);
                                  });
    myriad::copy(gpu_, *x, output_.view());
    return timing;
  }

  static auto to_tuple(myriad::LogDeterminant<T> result) {
    return std::tuple{std::move(result.sign), std::move(result.log_abs)};
  }

  template <class Matrices>
  [[nodiscard]] Dense fetch(const Matrices& matrices, myriad::Index index) const {
    return test::download(gpu_, matrices.slice(index, 1)).front();
  }

  template <class Element>
  [[nodiscard]] std::vector<Element> fetch_values(const myriad::Array<Element>& array, myriad::Index first,
                                                  int count) const {
    std::vector<Element> values(static_cast<std::size_t>(count));
    myriad::detail::copy_bytes_and_wait(gpu_, "fetch", values.data(), array.data() + first,
                                        values.size() * sizeof(Element));
    return values;
  }

  /// Matrix residuals are applied to a random vector, so that large cases are checked in quadratic time.
  [[nodiscard]] double error_ratio(myriad::Index index) const {
    const int n = job_.n;
    const Dense a = test::apply(op_, fetch(a_, input_.view().batch() == 1 ? 0 : index));
    test::Engine engine(1);
    const Dense v = test::random_matrix(type, is("getrf") ? n : cols_, 1, engine);
    const double unit = n * type.eps * a.norm() * v.norm();
    if (is("slogdet")) return slogdet_error_ratio(index, a);
    if (is("getrf")) {
      const Dense lu = fetch(input_.view(), index);
      const Dense u = Dense::of(n, n, [&](int i, int j) { return i <= j ? lu(i, j) : test::Value(0); });
      Dense expected = a * v;
      int row = 0;
      for (const int pivot : fetch_values(pivots_, index * n, n))
        std::swap(expected(row++, 0), expected(std::clamp(pivot, 1, n) - 1, 0));
      return ((lu - u) * (u * v) - (expected - u * v)).norm() / unit;
    }
    const Dense x = fetch(output_.view(), index);
    if (is("inverse") || is("getri")) return (a * (x * v) - v).norm() / (unit * x.norm());
    const Dense b = fetch(b_, index);
    if (job_.has_right_sides()) return (a * (x * v) - b * v).norm() / (unit * x.norm());
    return (a * (b * v) - x * v).norm() / (unit * b.norm());
  }

  /// Against the vendor's elimination of the same matrix, allowing for its condition.
  [[nodiscard]] double slogdet_error_ratio(myriad::Index index, const Dense& a) const {
    const auto other = myriad::inverse_and_slogdet(a_.slice(index, 1), myriad::Backend::vendor);
    const double log_abs = other.log_abs.to_host()[0];
    const double error = std::abs(fetch_values(log_abs_, index, 1)[0] - log_abs) +
                         std::abs(fetch_values(sign_, index, 1)[0] - other.sign.to_host()[0]);
    return error / (type.eps * (job_.n * a.norm() * fetch(other.inverse, 0).norm() + std::abs(log_abs)));
  }

  /// What the sectors that a column touches hold, on average. Packed columns share theirs.
  [[nodiscard]] double column_bytes() const {
    const std::size_t bytes = static_cast<std::size_t>(job_.n) * sizeof(T);
    const std::size_t unused = job_.variant == "padded" ? sector_bytes - std::gcd(bytes, sector_bytes) : 0;
    return static_cast<double>(bytes + unused);
  }

  [[nodiscard]] double floor(const Ceilings& ceilings) const {
    const double n = job_.n;
    const auto batch = static_cast<double>(job_.batch);
    const auto inputs = static_cast<double>(input_.view().batch());
    const bool factors = is("getrf") || is("slogdet") || is("solve") || is("inverse");
    const bool has_b = job_.has_right_sides() || is("gemm") || is("gemv");
    const double operands = is("slogdet") ? 1 : has_b && !is("getrs") ? 3 : is("getrf") ? 1 : 2;

    const double column = column_bytes();
    double bytes = inputs * n * column;
    bytes += is("slogdet") ? batch * (sizeof(T) + sizeof(Real)) : batch * cols_ * column * (has_b ? 2 : 1);
    if (is("getrf") || is("getrs") || is("getri")) bytes += inputs * n * sizeof(int);
    if (is("getrf") || is("getri") || is("solve") || is("inverse")) bytes += batch * sizeof(int);
    if (job_.variant == "pointers") bytes += operands * batch * sizeof(void*);

    double flops = factors ? inputs * 2 * n * n * n / 3 : 0;
    if (is("getri") || is("inverse")) flops += batch * 4 * n * n * n / 3;
    if (has_b) flops += batch * 2 * n * n * cols_;
    return ceilings.floor(bytes, flops * (type.complex ? 4 : 1), sizeof(Real) == 8);
  }

  const myriad::Context& gpu_;
  const Case& job_;
  const int cols_ = job_.has_right_sides() || is("gemv") ? job_.nrhs : job_.n;
  const myriad::Op op_ = job_.variant == "transposed" ? myriad::Op::transpose : myriad::Op::none;
  const myriad::Backend backend_ = job_.variant == "vendor"   ? myriad::Backend::vendor
                                   : job_.variant == "native" ? myriad::Backend::native
                                                              : myriad::Backend::automatic;
  /// The inputs, packed and never changed.
  myriad::BatchedMatrix<T> a_ = random_batch<T>(gpu_, job_.batch, job_.n, job_.n, 1);
  myriad::BatchedMatrix<T> b_ = random_batch<T>(gpu_, job_.batch, job_.n, cols_, 2);
  Stored<T> input_{gpu_, job_.variant, job_.variant == "broadcast" ? 1 : job_.batch, job_.n, job_.n};
  Stored<T> right_{gpu_, job_.variant, job_.batch, job_.n, cols_};
  Stored<T> output_{gpu_, job_.variant, job_.batch, job_.n, cols_};
  myriad::Array<int> pivots_{gpu_, input_.view().batch() * job_.n}, info_{gpu_, job_.batch};
  myriad::Array<T> sign_{gpu_, job_.batch};
  myriad::Array<Real> log_abs_{gpu_, job_.batch};
};

}  // namespace benchmark
