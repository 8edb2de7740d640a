// Checks the arguments of the calls that make or take QR factors.
#pragma once

#include <utility>

#include "../core/arguments.hpp"
#include "../core/options.hpp"
#include "qr_steps.hpp"

namespace myriad::detail {

template <class T>
class QrCall : public Arguments<T> {
  using S = Scalar<T>;

 public:
  QrCall(const Context& context, const char* call, Backend backend = Backend::automatic)
      : Arguments<T>(context, call), steps(context, call, backend) {}

  /// For results with this `batch`.
  template <class Factors>
  QrFactors<S> factors(const Factors& qr, ArrayView<const T> tau, Index batch) {
    const Batch<const S> a = this->input("qr", qr, {batch, qr.rows(), qr.cols()});
    return {static_cast<int>(qr.rows()), static_cast<int>(qr.cols()), a, scalars(tau, qr.view().geometry())};
  }

  /// `factors` may be `a` itself.
  template <class A, class Factors>
  void factor(const A& a, Factors&& factors, ArrayView<T> tau, ArrayView<int> info) {
    const Extents shape = factors.view().geometry();
    static_cast<void>(
        steps.factor({shape.batch, static_cast<int>(shape.rows), static_cast<int>(shape.cols),
                      this->input("a", a, shape), this->output("a", std::forward<Factors>(factors), shape, "a"),
                      scalars(tau, shape), this->array("info", info, shape.batch)}));
  }

  QrSteps<S> steps;

 private:
  template <class U>
  Batch<Scalar<U>> scalars(ArrayView<U> tau, Extents shape) {
    const Index each = smaller(shape.rows, shape.cols);
    return {this->array("tau", tau, shape.batch * each), nullptr, shape.batch == 1 ? 0 : each, 0, each};
  }
};

}  // namespace myriad::detail
