// Moves test matrices in and out of myriad.
#pragma once

#include <cstring>
#include <myriad/myriad.cuh>
#include <vector>

#include "dense.hpp"

namespace test {

template <class T>
std::vector<T> flatten(const Matrices& matrices) {
  std::vector<T> values;
  for (const Dense& matrix : matrices) {
    for (const Value value : matrix.values()) values.push_back(rounded<T>(value));
  }
  return values;
}

template <class T>
myriad::BatchedMatrix<T> upload(const myriad::Context& context, const Matrices& matrices) {
  myriad::BatchedMatrix<T> made(context, static_cast<myriad::Index>(matrices.size()), matrices.front().rows(),
                                matrices.front().cols());
  made.copy_from(flatten<T>(matrices));
  return made;
}

template <class View>
Matrices download(const myriad::Context& context, const View& view) {
  const auto values = myriad::to_host(context, view);
  auto next = values.begin();
  Matrices matrices;
  for (myriad::Index index = 0; index < view.batch(); ++index) {
    matrices.push_back(Dense::of(static_cast<int>(view.rows()), static_cast<int>(view.cols()),
                                 [&](int, int) { return Value(*next++); }));
  }
  return matrices;
}

template <class Owner>
Matrices download(const Owner& owner) {
  return download(owner.context(), owner);
}

inline Dense apply(myriad::Op op, const Dense& a) {
  if (op == myriad::Op::none) return a;
  return op == myriad::Op::transpose ? a.transposed() : a.adjoint();
}

inline constexpr myriad::Op all_ops[] = {myriad::Op::none, myriad::Op::transpose, myriad::Op::adjoint};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

}  // namespace test
