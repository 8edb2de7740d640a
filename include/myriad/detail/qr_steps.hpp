// The calls of the QR family, as sequences of jobs on operands that are already checked.
#pragma once

#include <cstddef>

#include "../core/options.hpp"
#include "../core/qr_jobs.hpp"
#include "../core/workspace.hpp"
#include "../gpu/tuning.hpp"
#include "../vendor/factorisations.hpp"
#include "native.hpp"

namespace myriad::detail {

/// geqrf's output for matrices of rows x cols.
template <class S>
struct QrFactors {
  int rows, cols;
  Batch<const S> a, tau;

  [[nodiscard]] int steps() const { return smaller(rows, cols); }
  [[nodiscard]] QrFactors skip(Index count) const { return {rows, cols, a.skip(count), tau.skip(count)}; }
};

/// Room in the workspace for a piece of a batch: the factors of its matrices, and `extra` elements for each.
template <class S>
class QrRoom {
 public:
  /// If `shared`, one matrix serves the whole batch.
  QrRoom(Index batch, int rows, int cols, Index extra, bool shared = false)
      : rows_(rows), cols_(cols), extra_(extra), shared_(shared), batch_(batch) {}

  [[nodiscard]] std::size_t bytes() const { return to_size(piece_ * each_ + (shared_ ? factor_ : 0)) * sizeof(S); }

  /// Calls `action(first, count, factors, tau, extra)`.
  template <class Action>
  void for_each(const Context& context, Action action) const {
    const Workspace workspace(context, bytes());
    const Index held = shared_ ? 1 : piece_;
    S* const start = reinterpret_cast<S*>(workspace.data());
    Batch<S> factors = Batch<S>::packed(start, rows_, cols_);
    Batch<S> tau = Batch<S>::packed(factors.skip(held).base, smaller(rows_, cols_), 1);
    if (shared_) factors.stride = tau.stride = 0;
    for_each_piece(batch_, piece_,
                   [&](Index first, Index count) { action(first, count, factors, tau, start + held * factor_); });
  }

 private:
  int rows_, cols_;
  Index extra_;
  bool shared_;
  Index batch_;
  Index factor_ = Index{rows_} * cols_ + smaller(rows_, cols_);
  Index each_ = (shared_ ? 0 : factor_) + extra_;
  Index piece_ = items_in_workspace(batch_, to_size(each_) * sizeof(S), limit_for_factors(smaller(rows_, cols_)));
};

template <class S>
class QrSteps {
 public:
  QrSteps(const Context& context, const char* call, Backend backend)
      : context_(context), call_(call), backend_(backend) {}

  /// If the factors are broadcast, so is their info.
  [[nodiscard]] QrFactors<S> factor(GeqrfJob<S> job) const {
    const Index batch = job.batch;
    if (job.steps() == 0) {
      if (job.info != nullptr) set_bytes(context_, job.info, 0, to_size(batch) * sizeof(int));
    } else if (batch > 0) {
      if (job.a.stride == 0) job.batch = 1;
      backend_ == Backend::vendor ? vendor::run_qr(context_, call_, job) : run_native(context_, job);
      if (job.batch < batch) run_native(context_, RankJob<S>{batch, job.steps(), job.a.as_const(), job.info});
    }
    return {job.rows, job.cols, job.a.as_const(), job.tau.as_const()};
  }

  /// `to` = op(Q) `from`, with `from` padded with zeros below `from_rows`; its conjugate matrix if `conjugate`.
  void multiply(Index batch, const QrFactors<S>& qr, bool adjoint, bool conjugate, Batch<const S> from, int from_rows,
                Batch<S> to, int cols) const {
    if (qr.rows == 0 || cols == 0) return;
    run_native(context_, ReflectJob<S>{batch, qr.rows, cols, qr.steps(), qr.a, qr.tau, to, from, from_rows, adjoint,
                                       is_complex<S> && conjugate});
  }

  /// The first `cols` columns.
  void form_q(Index batch, const QrFactors<S>& qr, Batch<S> q, int cols) const {
    if (qr.rows == 0 || cols == 0) return;
    run_native(context_, ReflectJob<S>{batch, qr.rows, cols, qr.steps(), qr.a, qr.tau, q, {}, 0, false, false, true});
  }

  void form_q_in_place(Index batch, const QrFactors<S>& qr, Batch<S> q, int cols) const {
    const QrRoom<S> room(batch, qr.rows, qr.steps(), 0);
    room.for_each(context_, [&](Index first, Index count, Batch<S> copy, Batch<S>, S*) {
      copy_matrices(context_, {count, qr.rows, qr.steps()}, qr.a.skip(first), copy);
      form_q(count, {qr.rows, qr.steps(), copy.as_const(), qr.tau.skip(first)}, q.skip(first), cols);
    });
  }

  void form_r(Index batch, const QrFactors<S>& qr, Batch<S> r) const {
    run_native(context_, TriangleJob<S>{each_element({batch, qr.cols, qr.steps()}, r.transposed()), qr.a.transposed(),
                                        Rest::zero});
  }

  void decompose(Extents shape, Batch<const S> a, Batch<S> q, Batch<S> r, int* info) const {
    const auto rows = static_cast<int>(shape.rows);
    const auto cols = static_cast<int>(shape.cols);
    if (shape.batch == 0) return;
    const QrRoom<S> room(shape.batch, rows, cols, 0);
    room.for_each(context_, [&](Index first, Index count, Batch<S> factors, Batch<S> tau, S*) {
      const QrFactors<S> qr = factor({count, rows, cols, a.skip(first), factors, tau, info + first});
      form_r(count, qr, r.skip(first));
      form_q(count, qr, q.skip(first), qr.steps());
    });
  }

  /// Least squares with the factors of tall matrices. `room` holds a copy of b.
  void fit(Index batch, const QrFactors<S>& qr, Batch<const S> b, Batch<S> x, int nrhs, S* room) const {
    const Batch<S> turned = Batch<S>::packed(room, qr.rows, nrhs);
    if (!x) return;
    multiply(batch, qr, true, false, b, qr.rows, turned, nrhs);
    copy_matrices(context_, {batch, qr.cols, nrhs}, turned.as_const(), x);
    run_native(context_, TrsmJob<S>{batch, qr.cols, nrhs, from_real<S>(1), qr.a, false, true, false, x, false});
  }

  /// The shortest solution, with the factors of the adjoints of wide matrices.
  void shortest(Index batch, const QrFactors<S>& qr, Batch<const S> b, Batch<S> x, int nrhs) const {
    if (b) {
      copy_matrices(context_, {batch, qr.cols, nrhs}, b, x);
      run_native(context_, TrsmJob<S>{batch, qr.cols, nrhs, from_real<S>(1), qr.a.transposed(), is_complex<S>, false,
                                      false, x, false});
    }
    multiply(batch, qr, false, false, x.as_const(), qr.cols, x, nrhs);
  }

  static QrRoom<S> room_to_solve(Index batch, int rows, int cols, int nrhs, bool shared) {
    return {batch, larger(rows, cols), smaller(rows, cols), rows < cols ? 0 : Index{rows} * nrhs, shared};
  }

  void solve(Extents shape, Batch<const S> a, Batch<const S> b, Batch<S> x, int nrhs, int* info) const {
    const auto rows = static_cast<int>(shape.rows);
    const auto cols = static_cast<int>(shape.cols);
    if (shape.batch == 0) return;
    if (context_.is_gpu() && backend_ != Backend::vendor && x && rows >= cols) {
      if (const auto row = gpu::row_for_fit<S>(rows, cols, nrhs)) {
        return gpu::run<any_size>(context_, FitJob<S>{shape.batch, rows, cols, nrhs, a, b, x, info, *row});
      }
    }
    const QrRoom<S> room = room_to_solve(shape.batch, rows, cols, nrhs, a.stride == 0);
    room.for_each(context_, [&](Index first, Index count, Batch<S> factors, Batch<S> tau, S* extra) {
      if (rows >= cols) {
        const QrFactors<S> qr = factor({count, rows, cols, a.skip(first), factors, tau, info + first});
        return fit(count, qr, b.skip(first), x.skip(first), nrhs, extra);
      }
      run_native(context_, CopyJob<S>{each_element({a.stride == 0 ? 1 : count, cols, rows}, factors),
                                      a.skip(first).transposed(), true});
      const QrFactors<S> qr = factor({count, cols, rows, factors.as_const(), factors, tau, info + first});
      shortest(count, qr, b.skip(first), x.skip(first), nrhs);
    });
  }

  void solve(Index batch, const QrFactors<S>& qr, Batch<const S> b, Batch<S> x, int nrhs) const {
    if (!x) return;
    const QrRoom<S> room(batch, 0, 0, Index{qr.rows} * nrhs);
    room.for_each(context_, [&](Index first, Index count, Batch<S>, Batch<S>, S* extra) {
      fit(count, qr.skip(first), b.skip(first), x.skip(first), nrhs, extra);
    });
  }

 private:
  const Context& context_;
  const char* call_;
  Backend backend_;
};

}  // namespace myriad::detail
