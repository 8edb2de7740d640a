// Each call of the C interface, on batches and on plain memory.
#include <myriad/myriad.h>

#include <memory>
#include <thread>

#include "support/checks.hpp"

#define CHECK_OK(call) CHECK(outcome(call) == "success")
#define CHECK_INVALID(call, message) CHECK(outcome(call) == "1 myriad: " message)

namespace test {
namespace {

constexpr int count = 3;
constexpr int by_columns = MYRIAD_COLUMN_MAJOR;

template <class T>
constexpr int type = std::is_same_v<T, int>      ? MYRIAD_INT
                     : std::is_same_v<T, float>  ? MYRIAD_FLOAT
                     : std::is_same_v<T, double> ? MYRIAD_DOUBLE
                     : std::is_same_v<T, cfloat> ? MYRIAD_COMPLEX_FLOAT
                                                 : MYRIAD_COMPLEX_DOUBLE;

std::string outcome(int status) { return status == 0 ? "success" : std::to_string(status) + ' ' + myriad_last_error(); }

const myriad_context* c_context() {
  static const std::unique_ptr<myriad_context, void (*)(myriad_context*)> shared = [] {
    myriad_context* made = nullptr;
    CHECK_OK(context().is_gpu() ? myriad_context_create_on_stream(&made, context().stream())
                                : myriad_context_create(&made, MYRIAD_HOST));
    return decltype(shared)(made, myriad_context_destroy);
  }();
  return shared.get();
}

template <class T>
class Batch {
 public:
  explicit Batch(int rows = 1, int cols = 1) : rows_(rows), cols_(cols) {
    CHECK_OK(myriad_batch_create(&handle_, c_context(), type<T>, count, rows, cols));
  }
  explicit Batch(const Dense& each) : Batch(each.rows(), each.cols()) {
    const std::vector<T> values = flatten<T>(Matrices(count, each));
    CHECK_OK(myriad_upload(handle_, type<T>, by_columns, values.data(), static_cast<Index>(values.size())));
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { myriad_batch_destroy(handle_); }

  operator myriad_batch*() const { return handle_; }

  [[nodiscard]] T* data() const {
    void* address = nullptr;
    CHECK_OK(myriad_batch_describe(handle_, nullptr, nullptr, nullptr, nullptr, &address));
    return static_cast<T*>(address);
  }

  /// Whether every matrix is close to this one.
  [[nodiscard]] bool holds(const Dense& expected) const {
    std::vector<T> values(static_cast<std::size_t>(count * rows_ * cols_));
    CHECK_OK(myriad_download(handle_, type<T>, by_columns, values.data(), static_cast<Index>(values.size())));
    auto next = values.begin();
    bool close = true;
    for (int k = 0; k < count; ++k) {
      const Dense actual = Dense::of(rows_, cols_, [&](int, int) { return Value(static_cast<Wide>(*next++)); });
      close &= is_close<Wide>(actual, expected);
    }
    return close;
  }
  [[nodiscard]] bool holds(double expected) const { return holds(Dense(1, 1, expected)); }

 private:
  using Wide = std::conditional_t<std::is_same_v<T, int>, double, T>;

  myriad_batch* handle_ = nullptr;
  int rows_, cols_;
};

Dense right_side() { return {{7}, {3}, {8}}; }
Dense solution() { return {{1}, {2}, {3}}; }
Dense small_inverse() { return -1.0 / 6 * Dense{{2, -4, -1}, {-2, -2, 1}, {-2, 4, -2}}; }

TEST_EACH_TYPE("the LU family from C", "[c]") {
  using B = Batch<TestType>;
  constexpr int t = type<TestType>;
  const bool strided = GENERATE(false, true);
  const B a(small_matrix());
  const B lu(small_matrix());
  const B b(right_side());
  const Batch<int> pivots(3);
  const Batch<int> info;
  const auto check_inverse = [](auto call) {
    const B inverse(3, 3);
    CHECK_OK(call(inverse));
    CHECK(inverse.holds(small_inverse()));
  };
  const auto check_solution = [](auto call) {
    const B x(right_side());
    CHECK_OK(call(x));
    CHECK(x.holds(solution()));
  };
  const auto check_det = [](auto call) {
    const B det;
    call(det);
    CHECK(det.holds(-6));
  };
  const auto check_slogdet = [](auto call) {
    const B sign;
    const Batch<RealOf<TestType>> log_abs;
    call(sign, log_abs);
    CHECK((sign.holds(-1) && log_abs.holds(std::log(6.0))));
  };

  const myriad_context* const c = c_context();
  CHECK_OK(strided ? myriad_getrf_strided(c, t, by_columns, count, 3, 3, lu.data(), 3, 9, pivots.data(), info.data())
                   : myriad_getrf(lu, pivots, info));
  CHECK((pivots.holds(Dense(3, 1, 3)) && info.holds(0)));
  if (strided) {
    for (const Index stride : {9, 0}) {
      check_solution([&](const B& x) {
        return myriad_getrs_strided(c, t, by_columns, MYRIAD_NONE, count, 3, 1, lu.data(), 3, stride, pivots.data(),
                                    x.data(), 3, 3);
      });
      check_inverse([&](const B& to) {
        return myriad_getri_strided(c, t, by_columns, count, 3, lu.data(), 3, stride, pivots.data(), to.data(), 3, 9,
                                    info.data());
      });
      check_solution([&](const B& x) {
        return myriad_solve_strided(c, t, by_columns, count, 3, 1, a.data(), 3, stride, b.data(), 3, 3, x.data(), 3, 3,
                                    info.data());
      });
    }
    // The inverse of the transpose is the transpose of the inverse.
    check_inverse([&](const B& to) {
      return myriad_inverse_strided(c, t, MYRIAD_ROW_MAJOR, count, 3, a.data(), 3, 9, to.data(), 3, 9, info.data());
    });
    check_det(
        [&](const B& det) { CHECK_OK(myriad_det_strided(c, t, by_columns, count, 3, a.data(), 3, 9, det.data())); });
    check_slogdet([&](auto& sign, auto& log_abs) {
      CHECK_OK(myriad_slogdet_strided(c, t, by_columns, count, 3, a.data(), 3, 9, sign.data(), log_abs.data()));
    });
    return;
  }
  check_solution([&](const B& x) { return myriad_getrs(MYRIAD_NONE, lu, pivots, x); });
  check_solution([&](const B& x) { return myriad_solve(a, b, x, info); });
  check_inverse([&](const B& to) { return myriad_getri(lu, pivots, to, info); });
  check_inverse([&](const B& to) { return myriad_inverse(a, to, info); });
  check_det([&](const B& det) { CHECK_OK(myriad_det(a, det)); });
  check_det([&](const B& det) { CHECK_OK(myriad_det_from_lu(lu, pivots, det)); });
  check_det(
      [&](const B& det) { check_inverse([&](const B& to) { return myriad_inverse_and_det(a, to, info, det); }); });
  check_det(
      [&](const B& det) { check_solution([&](const B& x) { return myriad_solve_and_det(a, b, x, info, det); }); });
  check_slogdet([&](auto&... out) { CHECK_OK(myriad_slogdet(a, out...)); });
  check_slogdet([&](auto&... out) { CHECK_OK(myriad_slogdet_from_lu(lu, pivots, out...)); });
  check_slogdet([&](auto&... out) {
    check_inverse([&](const B& to) { return myriad_inverse_and_slogdet(a, to, info, out...); });
  });
  check_slogdet([&](auto&... out) {
    check_solution([&](const B& x) { return myriad_solve_and_slogdet(a, b, x, info, out...); });
  });
}

TEST_EACH_TYPE("Cholesky from C", "[c]") {
  using B = Batch<TestType>;
  constexpr int t = type<TestType>;
  const bool strided = GENERATE(false, true);
  const B a(Dense{{4, 2}, {-9, 10}});
  const B b(Dense{{8}, {22}});
  const B x(2, 1);
  const Batch<int> info;
  const Batch<RealOf<TestType>> log_det;
  const myriad_context* const c = c_context();

  CHECK_OK(myriad_solve_positive_definite(MYRIAD_UPPER, a, b, x, info));
  CHECK_OK(strided ? myriad_potrf_strided(c, t, by_columns, MYRIAD_UPPER, count, 2, a.data(), 2, 4, info.data())
                   : myriad_potrf(MYRIAD_UPPER, a, info));
  CHECK(a.holds({{2, 1}, {-9, 3}}));
  CHECK_OK(myriad_logdet_from_cholesky(a, log_det));
  CHECK(log_det.holds(std::log(36.0)));
  CHECK_OK(strided ? myriad_potrs_strided(c, t, by_columns, MYRIAD_UPPER, count, 2, 1, a.data(), 2, 4, b.data(), 2, 2)
                   : myriad_potrs(MYRIAD_UPPER, a, b));
  CHECK((x.holds({{1}, {2}}) && b.holds({{1}, {2}})));
  CHECK_OK(strided ? myriad_potri_strided(c, t, by_columns, MYRIAD_UPPER, count, 2, a.data(), 2, 4, info.data())
                   : myriad_potri(MYRIAD_UPPER, a, info));
  CHECK(a.holds({{10.0 / 36, -2.0 / 36}, {-9, 4.0 / 36}}));
}

TEST_EACH_TYPE("products from C", "[c]") {
  using B = Batch<TestType>;
  constexpr int t = type<TestType>;
  const bool strided = GENERATE(false, true);
  const double alpha[] = {2, is_complex<TestType> ? 1 : 0};
  const double beta[] = {-1, 0};
  const Dense tall{{1, 2}, {3, 4}, {5, 6}};
  const B a(tall);
  const B b(small_matrix());
  const B x(solution());
  const B product(Dense(2, 3, 1));
  const B y(Dense(2, 1, 1));
  const myriad_context* const c = c_context();

  CHECK_OK(strided ? myriad_gemm_strided(c, t, by_columns, MYRIAD_TRANSPOSE, MYRIAD_NONE, count, 2, 3, 3, alpha,
                                         a.data(), 3, 6, b.data(), 3, 0, beta, product.data(), 2, 6)
                   : myriad_gemm(MYRIAD_TRANSPOSE, MYRIAD_NONE, alpha, a, b, beta, product));
  CHECK(product.holds(Value(alpha[0], alpha[1]) * tall.transposed() * small_matrix() - Dense(2, 3, 1)));
  CHECK_OK(strided ? myriad_gemv_strided(c, t, by_columns, MYRIAD_ADJOINT, count, 3, 2, alpha, a.data(), 3, 6, x.data(),
                                         3, beta, y.data(), 2)
                   : myriad_gemv(MYRIAD_ADJOINT, alpha, a, x, beta, y));
  CHECK(y.holds(Value(alpha[0], alpha[1]) * tall.transposed() * solution() - Dense(2, 1, 1)));
}

TEST_CASE("a slice from C outlives its batch and its context, and a clone is separate", "[c]") {
  myriad_context* own = nullptr;
  myriad_batch* whole = nullptr;
  myriad_batch* part = nullptr;
  myriad_batch* clone = nullptr;
  const std::vector<float> values{1, 2, 3, 4, 5, 6, 7, 8};
  std::vector<float> found(4);
  CHECK_OK(myriad_context_create(&own, context().device()));
  CHECK_OK(myriad_batch_create(&whole, own, MYRIAD_FLOAT, 2, 2, 2));
  CHECK_OK(myriad_upload(whole, MYRIAD_FLOAT, MYRIAD_ROW_MAJOR, values.data(), 8));
  CHECK_OK(myriad_batch_slice(&part, whole, 1, 1));
  myriad_context_destroy(own);
  myriad_batch_destroy(whole);
  CHECK_OK(myriad_batch_clone(&clone, part));
  CHECK_OK(myriad_set_identity(part));
  CHECK_OK(myriad_download(clone, MYRIAD_FLOAT, by_columns, found.data(), 4));
  CHECK(found == std::vector<float>{5, 7, 6, 8});
  CHECK_OK(myriad_copy(part, clone));
  CHECK_OK(myriad_download(clone, MYRIAD_FLOAT, by_columns, found.data(), 4));
  CHECK(found == std::vector<float>{1, 0, 0, 1});
  myriad_batch_destroy(part);
  myriad_batch_destroy(clone);
}

TEST_CASE("from C, a singular matrix is data until it is checked", "[c]") {
  const Batch<double> a(small_matrix());
  const Batch<int> info;
  myriad_batch* block = nullptr;
  CHECK_OK(myriad_batch_wrap(&block, c_context(), MYRIAD_DOUBLE, by_columns, 1, 3, 1, a.data() + 9, 3, 3));
  CHECK_OK(myriad_upload(block, MYRIAD_DOUBLE, by_columns, std::vector<double>(3).data(), 3));
  myriad_batch_destroy(block);
  CHECK_OK(myriad_inverse(a, a, info));
  Index failed = 0;
  Index first = 0;
  CHECK_OK(myriad_count_failures(info, &failed, &first));
  CHECK((failed == 1 && first == 1));
  CHECK(myriad_check(info) == MYRIAD_SINGULAR_MATRIX);
}

TEST_CASE("bad arguments from C give a status and a message that names the cause", "[c]") {
  const Batch<double> a(small_matrix());
  const Batch<double> wide(2, 3);
  const Batch<float> floats(3, 3);
  const Batch<int> info;
  const myriad_context* const c = c_context();
  myriad_batch* made = a;
  double value = 0;

  CHECK_INVALID(myriad_inverse(nullptr, a, info), "inverse: a is null");
  CHECK_INVALID(myriad_inverse(a, floats, info), "inverse: inverse holds float, expected double");
  CHECK_INVALID(myriad_inverse(a, a, a), "inverse: info holds double, expected int");
  CHECK_INVALID(myriad_inverse(info, a, info), "inverse: a holds int, expected floating-point matrices");
  CHECK_INVALID(myriad_inverse(wide, wide, info), "inverse: a is 2 x 3, expected a square matrix");
  CHECK_INVALID(myriad_getrf(a, info, info), "getrf: pivots has 3 elements, expected 9");
  CHECK_INVALID(myriad_potrf(MYRIAD_NONE, a, info), "potrf: 31 is no myriad_triangle, expected one of 41 to 42");
  CHECK_INVALID(myriad_gemv(MYRIAD_NONE, nullptr, a, a, &value, a), "gemv: alpha is null");
  CHECK_INVALID(myriad_download(a, MYRIAD_FLOAT, by_columns, &value, 27),
                "download: values holds float, expected double");
  CHECK(contains(outcome(myriad_download(a, MYRIAD_DOUBLE, by_columns, &value, 1)), "has 1 elements, expected 27"));
  CHECK_INVALID(myriad_det_strided(nullptr, MYRIAD_DOUBLE, by_columns, 1, 3, a.data(), 3, 9, &value),
                "det: context is null");
  CHECK_INVALID(myriad_det_strided(c, MYRIAD_DOUBLE, by_columns, 1, 3, a.data(), 2, 9, wide.data()),
                "det: the leading dimension of a is 2, expected at least 3");
  CHECK_INVALID(myriad_det_strided(c, by_columns, by_columns, 1, 3, a.data(), 3, 9, wide.data()),
                "det: 21 is no myriad_type, expected one of 11 to 15");
  CHECK(myriad_batch_create(&made, c, MYRIAD_DOUBLE, -1, 3, 3) == MYRIAD_INVALID_ARGUMENT);
  CHECK(made == nullptr);
  CHECK(myriad_batch_create(&made, c, MYRIAD_DOUBLE, Index{1} << 40U, 100, 100) == MYRIAD_OUT_OF_MEMORY);
  myriad_context* none = nullptr;
  CHECK(myriad_context_create(&none, 1000) == MYRIAD_NO_DEVICE);
  if (context().is_gpu()) {
    CHECK(contains(outcome(myriad_det_strided(c, MYRIAD_DOUBLE, by_columns, 1, 3, a.data(), 3, 9, &value)),
                   "det is in the memory of the host"));
  }
  CHECK(a.holds(small_matrix()));

  CHECK_INVALID(myriad_check(nullptr), "check: info is null");
  std::thread([] { myriad_synchronize(nullptr); }).join();
  CHECK(myriad_last_error() == std::string("myriad: check: info is null"));
}

}  // namespace
}  // namespace test
