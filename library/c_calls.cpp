// The C interface's linear algebra on batches.
#include <myriad/myriad.cuh>

#include "handles.hpp"

using myriad::library::dispatch;

int myriad_getrf(myriad_batch* a, myriad_batch* pivots, myriad_batch* info) {
  return dispatch("getrf", "a", a, [&](auto call) {
    myriad::getrf(call.context, call.matrices("a", a), call.ints("pivots", pivots), call.ints("info", info));
  });
}

int myriad_getrs(int op, const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* b) {
  return dispatch("getrs", "lu", lu, [&](auto call) {
    myriad::getrs(call.context, call.op(op), call.matrices("lu", lu), call.ints("pivots", pivots),
                  call.matrices("b", b));
  });
}

int myriad_getri(const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* inverse, myriad_batch* info) {
  return dispatch("getri", "lu", lu, [&](auto call) {
    myriad::getri(call.context, call.matrices("lu", lu), call.ints("pivots", pivots), call.matrices("inverse", inverse),
                  call.ints("info", info));
  });
}

int myriad_det_from_lu(const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* det) {
  return dispatch("det_from_lu", "lu", lu, [&](auto call) {
    myriad::det_from_lu(call.context, call.matrices("lu", lu), call.ints("pivots", pivots), call.values("det", det));
  });
}

int myriad_slogdet_from_lu(const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* sign,
                           myriad_batch* log_abs) {
  return dispatch("slogdet_from_lu", "lu", lu, [&](auto call) {
    myriad::slogdet_from_lu(call.context, call.matrices("lu", lu), call.ints("pivots", pivots),
                            call.values("sign", sign), call.reals("log_abs", log_abs));
  });
}

int myriad_det(const myriad_batch* a, myriad_batch* det) {
  return dispatch("det", "a", a,
                  [&](auto call) { myriad::det(call.context, call.matrices("a", a), call.values("det", det)); });
}

int myriad_slogdet(const myriad_batch* a, myriad_batch* sign, myriad_batch* log_abs) {
  return dispatch("slogdet", "a", a, [&](auto call) {
    myriad::slogdet(call.context, call.matrices("a", a), call.values("sign", sign), call.reals("log_abs", log_abs));
  });
}

int myriad_inverse(const myriad_batch* a, myriad_batch* inverse, myriad_batch* info) {
  return dispatch("inverse", "a", a, [&](auto call) {
    myriad::inverse(call.context, call.matrices("a", a), call.matrices("inverse", inverse), call.ints("info", info));
  });
}

int myriad_inverse_and_det(const myriad_batch* a, myriad_batch* inverse, myriad_batch* info, myriad_batch* det) {
  return dispatch("inverse_and_det", "a", a, [&](auto call) {
    myriad::inverse_and_det(call.context, call.matrices("a", a), call.matrices("inverse", inverse),
                            call.ints("info", info), call.values("det", det));
  });
}

int myriad_inverse_and_slogdet(const myriad_batch* a, myriad_batch* inverse, myriad_batch* info, myriad_batch* sign,
                               myriad_batch* log_abs) {
  return dispatch("inverse_and_slogdet", "a", a, [&](auto call) {
    myriad::inverse_and_slogdet(call.context, call.matrices("a", a), call.matrices("inverse", inverse),
                                call.ints("info", info), call.values("sign", sign), call.reals("log_abs", log_abs));
  });
}

int myriad_solve(const myriad_batch* a, const myriad_batch* b, myriad_batch* x, myriad_batch* info) {
  return dispatch("solve", "a", a, [&](auto call) {
    myriad::solve(call.context, call.matrices("a", a), call.matrices("b", b), call.matrices("x", x),
                  call.ints("info", info));
  });
}

int myriad_solve_and_det(const myriad_batch* a, const myriad_batch* b, myriad_batch* x, myriad_batch* info,
                         myriad_batch* det) {
  return dispatch("solve_and_det", "a", a, [&](auto call) {
    myriad::solve_and_det(call.context, call.matrices("a", a), call.matrices("b", b), call.matrices("x", x),
                          call.ints("info", info), call.values("det", det));
  });
}

int myriad_solve_and_slogdet(const myriad_batch* a, const myriad_batch* b, myriad_batch* x, myriad_batch* info,
                             myriad_batch* sign, myriad_batch* log_abs) {
  return dispatch("solve_and_slogdet", "a", a, [&](auto call) {
    myriad::solve_and_slogdet(call.context, call.matrices("a", a), call.matrices("b", b), call.matrices("x", x),
                              call.ints("info", info), call.values("sign", sign), call.reals("log_abs", log_abs));
  });
}

int myriad_potrf(int triangle, myriad_batch* a, myriad_batch* info) {
  return dispatch("potrf", "a", a, [&](auto call) {
    myriad::potrf(call.context, call.triangle(triangle), call.matrices("a", a), call.ints("info", info));
  });
}

int myriad_potrs(int triangle, const myriad_batch* factor, myriad_batch* b) {
  return dispatch("potrs", "factor", factor, [&](auto call) {
    myriad::potrs(call.context, call.triangle(triangle), call.matrices("factor", factor), call.matrices("b", b));
  });
}

int myriad_potri(int triangle, myriad_batch* factor, myriad_batch* info) {
  return dispatch("potri", "factor", factor, [&](auto call) {
    myriad::potri(call.context, call.triangle(triangle), call.matrices("factor", factor), call.ints("info", info));
  });
}

int myriad_logdet_from_cholesky(const myriad_batch* factor, myriad_batch* log_det) {
  return dispatch("logdet_from_cholesky", "factor", factor, [&](auto call) {
    myriad::logdet_from_cholesky(call.context, call.matrices("factor", factor), call.reals("log_det", log_det));
  });
}

int myriad_solve_positive_definite(int triangle, const myriad_batch* a, const myriad_batch* b, myriad_batch* x,
                                   myriad_batch* info) {
  return dispatch("solve_positive_definite", "a", a, [&](auto call) {
    myriad::solve_positive_definite(call.context, call.matrices("a", a), call.matrices("b", b), call.matrices("x", x),
                                    call.ints("info", info), call.triangle(triangle));
  });
}

int myriad_gemm(int op_a, int op_b, const double* alpha, const myriad_batch* a, const myriad_batch* b,
                const double* beta, myriad_batch* c) {
  return dispatch("gemm", "a", a, [&](auto call) {
    myriad::gemm(call.context, call.op(op_a), call.op(op_b), call.scalar("alpha", alpha), call.matrices("a", a),
                 call.matrices("b", b), call.scalar("beta", beta), call.matrices("c", c));
  });
}

int myriad_gemv(int op, const double* alpha, const myriad_batch* a, const myriad_batch* x, const double* beta,
                myriad_batch* y) {
  return dispatch("gemv", "a", a, [&](auto call) {
    myriad::gemv(call.context, call.op(op), call.scalar("alpha", alpha), call.matrices("a", a), call.matrices("x", x),
                 call.scalar("beta", beta), call.matrices("y", y));
  });
}
