// The C interface's calls on the caller's memory: each wraps its operands, and makes the call on batches.
#include <algorithm>
#include <utility>

#include "handles.hpp"

namespace {

using myriad::Index;
using myriad::library::Call;

/// Makes the operands of one call. They last until the end of the statement.
class Operands {
 public:
  struct Wrapped : myriad_batch {
    operator myriad_batch*() { return this; }
  };

  Operands(const char* call, const myriad_context* context, int type, int layout, Index count)
      : call_{call}, context_(context), type_(type), layout_(layout), count_(count) {}

  /// Passes on what `call(operands)` returns, unless wrapping fails.
  template <class Body>
  [[nodiscard]] int run(Body call) const noexcept {
    int status = MYRIAD_SUCCESS;
    const int wrapping = myriad::library::status_of([&] { status = call(*this); });
    return wrapping != MYRIAD_SUCCESS ? wrapping : status;
  }

  Wrapped matrices(const char* name, const void* data, Index rows, Index cols, Index ld, Index stride) const {
    return {call_.wrap(name, context_, type_, layout_, {count_, rows, cols}, data, ld, stride)};
  }

  /// The same, or one for the whole batch.
  Wrapped input(const char* name, const void* data, Index rows, Index cols, Index ld, Index stride) const {
    return {call_.wrap(name, context_, type_, layout_, {count_with(stride), rows, cols}, data, ld, stride)};
  }

  /// `rows` and `cols` are those of op(matrix).
  Wrapped input(const char* name, int op, const void* data, Index rows, Index cols, Index ld, Index stride) const {
    if (call_.op(op) != myriad::Op::none) std::swap(rows, cols);
    return input(name, data, rows, cols, ld, stride);
  }

  Wrapped vectors(const char* name, int type, const void* data, Index length, Index stride, Index count) const {
    return {call_.wrap(name, context_, type, MYRIAD_COLUMN_MAJOR, {count, length, 1}, data, length, stride)};
  }

  Wrapped one_each(const char* name, int type, const void* data) const {
    return vectors(name, type, data, 1, 1, count_);
  }
  Wrapped info(const int* data) const { return one_each("info", MYRIAD_INT, data); }
  Wrapped pivots(const int* data, Index n, Index stride_of_factors) const {
    return vectors("pivots", MYRIAD_INT, data, n, n, count_with(stride_of_factors));
  }

  [[nodiscard]] Index count_with(Index stride) const { return stride == 0 && count_ > 0 ? 1 : count_; }

 private:
  Call call_;
  const myriad_context* context_;
  int type_, layout_;
  Index count_;
};

}  // namespace

int myriad_getrf_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t rows, int64_t cols,
                         void* a, int64_t lda, int64_t stride_a, int* pivots, int* info) {
  return Operands("getrf", context, type, layout, count).run([&](const Operands& as) {
    return myriad_getrf(as.matrices("a", a, rows, cols, lda, stride_a), as.pivots(pivots, std::min(rows, cols), 1),
                        as.info(info));
  });
}

int myriad_getrs_strided(const myriad_context* context, int type, int layout, int op, int64_t count, int64_t n,
                         int64_t nrhs, const void* lu, int64_t ldlu, int64_t stride_lu, const int* pivots, void* b,
                         int64_t ldb, int64_t stride_b) {
  return Operands("getrs", context, type, layout, count).run([&](const Operands& as) {
    return myriad_getrs(op, as.input("lu", lu, n, n, ldlu, stride_lu), as.pivots(pivots, n, stride_lu),
                        as.matrices("b", b, n, nrhs, ldb, stride_b));
  });
}

int myriad_getri_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* lu,
                         int64_t ldlu, int64_t stride_lu, const int* pivots, void* inverse, int64_t ldinverse,
                         int64_t stride_inverse, int* info) {
  return Operands("getri", context, type, layout, count).run([&](const Operands& as) {
    return myriad_getri(as.input("lu", lu, n, n, ldlu, stride_lu), as.pivots(pivots, n, stride_lu),
                        as.matrices("inverse", inverse, n, n, ldinverse, stride_inverse), as.info(info));
  });
}

int myriad_det_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* a,
                       int64_t lda, int64_t stride_a, void* det) {
  return Operands("det", context, type, layout, count).run([&](const Operands& as) {
    return myriad_det(as.matrices("a", a, n, n, lda, stride_a), as.one_each("det", type, det));
  });
}

int myriad_slogdet_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* a,
                           int64_t lda, int64_t stride_a, void* sign, void* log_abs) {
  return Operands("slogdet", context, type, layout, count).run([&](const Operands& as) {
    return myriad_slogdet(as.matrices("a", a, n, n, lda, stride_a), as.one_each("sign", type, sign),
                          as.one_each("log_abs", myriad::library::real_type_of(type), log_abs));
  });
}

int myriad_inverse_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* a,
                           int64_t lda, int64_t stride_a, void* inverse, int64_t ldinverse, int64_t stride_inverse,
                           int* info) {
  return Operands("inverse", context, type, layout, count).run([&](const Operands& as) {
    return myriad_inverse(as.input("a", a, n, n, lda, stride_a),
                          as.matrices("inverse", inverse, n, n, ldinverse, stride_inverse), as.info(info));
  });
}

int myriad_solve_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, int64_t nrhs,
                         const void* a, int64_t lda, int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b,
                         void* x, int64_t ldx, int64_t stride_x, int* info) {
  return Operands("solve", context, type, layout, count).run([&](const Operands& as) {
    return myriad_solve(as.input("a", a, n, n, lda, stride_a), as.input("b", b, n, nrhs, ldb, stride_b),
                        as.matrices("x", x, n, nrhs, ldx, stride_x), as.info(info));
  });
}

int myriad_potrf_strided(const myriad_context* context, int type, int layout, int triangle, int64_t count, int64_t n,
                         void* a, int64_t lda, int64_t stride_a, int* info) {
  return Operands("potrf", context, type, layout, count).run([&](const Operands& as) {
    return myriad_potrf(triangle, as.matrices("a", a, n, n, lda, stride_a), as.info(info));
  });
}

int myriad_potrs_strided(const myriad_context* context, int type, int layout, int triangle, int64_t count, int64_t n,
                         int64_t nrhs, const void* factor, int64_t ldfactor, int64_t stride_factor, void* b,
                         int64_t ldb, int64_t stride_b) {
  return Operands("potrs", context, type, layout, count).run([&](const Operands& as) {
    return myriad_potrs(triangle, as.input("factor", factor, n, n, ldfactor, stride_factor),
                        as.matrices("b", b, n, nrhs, ldb, stride_b));
  });
}

int myriad_potri_strided(const myriad_context* context, int type, int layout, int triangle, int64_t count, int64_t n,
                         void* factor, int64_t ldfactor, int64_t stride_factor, int* info) {
  return Operands("potri", context, type, layout, count).run([&](const Operands& as) {
    return myriad_potri(triangle, as.matrices("factor", factor, n, n, ldfactor, stride_factor), as.info(info));
  });
}

int myriad_gemm_strided(const myriad_context* context, int type, int layout, int op_a, int op_b, int64_t count,
                        int64_t m, int64_t n, int64_t k, const double* alpha, const void* a, int64_t lda,
                        int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b, const double* beta, void* c,
                        int64_t ldc, int64_t stride_c) {
  return Operands("gemm", context, type, layout, count).run([&](const Operands& as) {
    return myriad_gemm(op_a, op_b, alpha, as.input("a", op_a, a, m, k, lda, stride_a),
                       as.input("b", op_b, b, k, n, ldb, stride_b), beta, as.matrices("c", c, m, n, ldc, stride_c));
  });
}

int myriad_gemv_strided(const myriad_context* context, int type, int layout, int op, int64_t count, int64_t rows,
                        int64_t cols, const double* alpha, const void* a, int64_t lda, int64_t stride_a, const void* x,
                        int64_t stride_x, const double* beta, void* y, int64_t stride_y) {
  return Operands("gemv", context, type, layout, count).run([&](const Operands& as) {
    const bool turned = op != MYRIAD_NONE;
    return myriad_gemv(op, alpha, as.input("a", a, rows, cols, lda, stride_a),
                       as.vectors("x", type, x, turned ? rows : cols, stride_x, as.count_with(stride_x)), beta,
                       as.vectors("y", type, y, turned ? cols : rows, stride_y, count));
  });
}
