// For tune.py: times one kernel.
#pragma once

#include <algorithm>
#include <cstdio>
#include <initializer_list>
#include <myriad/core/array.hpp>
#include <myriad/gpu/run.cuh>
#include <type_traits>

#include "card.hpp"

namespace benchmark {

/// Room for any job's operands. The kernels' speed does not depend on the input being real factors.
struct Arena {
  static constexpr myriad::Index bytes = myriad::Index{512} << 20U;
  static constexpr myriad::Index largest_batch = 4194304;

  myriad::Context gpu;
  myriad::Array<std::byte> input{gpu, bytes}, output{gpu, bytes};
  myriad::Array<int> pivots{gpu, bytes / 4}, info{gpu, largest_batch};

  template <class S>
  S* random_input(myriad::Index count) {
    using Real = myriad::detail::Real<S>;
    fill_random(reinterpret_cast<Real*>(input.data()), static_cast<std::size_t>(count) * sizeof(S) / sizeof(Real), 1);
    return reinterpret_cast<S*>(input.data());
  }

  template <class S>
  static myriad::Index batch_of(int rows, int cols) {
    return std::min(bytes / (myriad::Index{sizeof(S)} * rows * cols), largest_batch);
  }

  static Arena& shared() {
    static Arena arena;
    return arena;
  }
};

inline void print_time(const Action& run) {
  std::printf(" %.1f", measure([] {}, run).microseconds);
}

template <class Kernel, class = void>
inline constexpr bool has_job = false;
template <class Kernel>
inline constexpr bool has_job<Kernel, std::void_t<decltype(Kernel::job)>> = true;

/// Prints the microseconds of each use that the kernel has.
template <class Kernel>
void time_uses(int n, myriad::Index most) {
  using namespace myriad::detail;
  using S = typename Kernel::S;
  using Job = decltype(Kernel::job);
  Arena& arena = Arena::shared();
  auto* const output = reinterpret_cast<S*>(arena.output.data());

  const myriad::Index batch = std::min(Arena::batch_of<S>(n, n), most);
  Kernel kernel{};
  Job& job = kernel.job = gpu::job_of_size<Job>(batch, n, 1);
  job.a = Batch<const S>::packed(arena.random_input<S>(batch * n * n), n, n);
  job.report.info = arena.info.data();
  if constexpr (std::is_base_of_v<FactoredJob<S>, Job>) {
    // These pivots are out of range, which costs the same as any others.
    set_bytes(arena.gpu, arena.pivots.data(), 1, static_cast<std::size_t>(batch * n) * sizeof(int));
    job.pivots = {arena.pivots.data(), n};
  }
  const auto time = [&] { print_time([&] { gpu::launch_for_items(arena.gpu, kernel); }); };

  if constexpr (is_job<FactorJob, Job>) {
    job.factors = Batch<S>::packed(output, n, n);
    job.pivots = arena.pivots.data();
    time();
    job.factors = {};
    job.report = {nullptr, nullptr, output, reinterpret_cast<Real<S>*>(output + batch)};
  } else if constexpr (has_right_sides<Job>) {
    job.x = Batch<S>::packed(output, n, 1);
    job.b = job.x.as_const();
    time();
    job.a.row_major = true;
  } else {
    job.inverse = Batch<S>::packed(output, n, n);
  }
  time();
}

/// The same for a kernel on strips: the two sweeps of getrs with n right-hand sides.
template <class Kernel, class S = typename Kernel::Scalar>
void time_sweeps(int n) {
  using namespace myriad::detail;
  Arena& arena = Arena::shared();
  const myriad::Index batch = Arena::batch_of<S>(n, n);
  const auto lu = Batch<const S>::packed(arena.random_input<S>(batch * n * n), n, n);
  const auto x = Batch<S>::packed(reinterpret_cast<S*>(arena.output.data()), n, n);
  for (const bool upper : {false, true}) {
    const Kernel kernel{{lu, false, upper, !upper, x, n, n}};
    const auto restore = [&] { copy_bytes(arena.gpu, x.base, lu.base, Arena::bytes); };
    std::printf(" %.1f",
                measure(restore, [&] { gpu::launch(arena.gpu, kernel, batch * kernel.tiles()); }).microseconds);
  }
}

/// Prints a line with the number and the times at these sizes, unless the card lacks the shared memory.
template <class Kernel>
void time_kernel(int number, std::initializer_list<int> sizes, bool fill_card) {
  const auto& card = Arena::shared().gpu.state();
  if (sizeof(typename Kernel::Shared) > card.shared_memory_limit) return;
  std::printf("%d", number);
  for (const int n : sizes) {
    if constexpr (has_job<Kernel>) {
      time_uses<Kernel>(n, fill_card ? Arena::largest_batch : 2 * card.multiprocessors);
    } else {
      time_sweeps<Kernel>(n);
    }
  }
  std::printf("\n");
}

/// Prints the microseconds of potrf in place; or of potrs, alone and fused.
template <class Kernel>
void time_triangles(int n) {
  using namespace myriad::detail;
  using S = typename Kernel::S;
  Arena& arena = Arena::shared();
  const myriad::Index batch = Arena::batch_of<S>(n, n);
  const auto a = Batch<S>::packed(arena.random_input<S>(batch * n * n), n, n);
  const auto x = Batch<S>::packed(reinterpret_cast<S*>(arena.output.data()), n, 1);
  const S shift = from_real<S>(static_cast<Real<S>>(n));
  gpu::launch_elementwise(arena.gpu, ShiftJob<S>{{batch, n, n, a}, {from_real<S>(1)}, {shift}, a.as_const()});
  Kernel kernel{};
  const auto time = [&] { print_time([&] { gpu::launch(arena.gpu, kernel, kernel.blocks(batch)); }); };
  if constexpr (is_job<PotrfJob, decltype(kernel.job)>) {
    kernel.job = {{batch, n, a.as_const(), false, arena.info.data()}, a};
  } else {
    kernel.job = {{batch, n, a.as_const(), true}, false, 1, x.as_const(), x};
    time();
    kernel.job.factored = false;
  }
  time();
}

/// As `time_kernel`, for a kernel on positive definite matrices.
template <class Kernel>
void time_cholesky(int number, std::initializer_list<int> sizes) {
  if (sizeof(typename Kernel::Shared) > Arena::shared().gpu.state().shared_memory_limit) return;
  std::printf("%d", number);
  for (const int n : sizes) time_triangles<Kernel>(n);
  std::printf("\n");
}

/// The same for a panel of geqrf; or, if it `Applies`, for that many reflectors on as many columns.
template <bool Applies, class S, class Shape, int MinBlocks>
void time_householder(int number, int rows, int cols) {
  using namespace myriad::detail;
  Arena& arena = Arena::shared();
  const myriad::Index batch = Arena::batch_of<S>(rows, 2 * cols);
  const auto a = Batch<const S>::packed(arena.random_input<S>(batch * rows * cols), rows, cols);
  const auto out = Batch<S>::packed(reinterpret_cast<S*>(arena.output.data()), rows, cols);
  const auto tau = Batch<S>::packed(out.skip(batch).base, cols, 1);
  std::printf("%d", number);
  print_time([&] {
    if constexpr (Applies) {
      gpu::launch_tiles<Shape, MinBlocks>(
          arena.gpu, ReflectJob<S>{batch, rows, cols, cols, a, tau.as_const(), out, out.as_const(), rows, true});
    } else {
      gpu::launch_tiles<Shape, MinBlocks>(arena.gpu, GeqrfJob<S>{batch, rows, cols, a, out, tau, arena.info.data()});
    }
  });
  std::printf("\n");
}

}  // namespace benchmark
