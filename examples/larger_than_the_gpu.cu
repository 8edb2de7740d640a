// Inverts a batch that stays on the host, in far less GPU memory than it fills.
#include <iostream>
#include <myriad/myriad.cuh>
#include <myriad/streamed.cuh>

int main() {
  constexpr myriad::Index batch = 100000;
  constexpr int n = 8;
  const auto context = myriad::Context::automatic();
  const auto host = context.is_gpu() ? myriad::Context::host(myriad::pinned_allocator()) : context;
  myriad::BatchedMatrix<double> matrices(host, batch, n, n);
  for (myriad::Index i = 0; i < batch * n; ++i) matrices.data()[i * n + i % n] = 4;
  myriad::Info all_info(host, batch);

  myriad::Streaming how(context);
  how.memory_budget = 16 << 20;
  how.progress = [](myriad::Index done) {
    std::cout << '\r' << done << " done" << std::flush;
    return true;  // false would cancel
  };
  const auto invert = [](const myriad::Context& on, auto a, auto info) {
    myriad::inverse(on, a, a, info, myriad::size<n>);
  };
  myriad::stream_through(how, invert, matrices, myriad::write_only(all_info));
  all_info.check();

  std::cout << "\nthe last inverse: " << matrices.slice(batch - 1, 1);
  bool right = true;
  for (myriad::Index i = 0; i < batch * n; ++i) right &= matrices.data()[i * n + i % n] == 0.25;
  return right ? 0 : 1;
}
