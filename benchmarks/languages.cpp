// What one small call costs the host in each language.
#include <myriad/myriad.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <myriad/myriad.cuh>
#include <stdexcept>

extern "C" {
void prepare_in_fortran(int n, int count);
void invert_in_fortran();
}

namespace {

constexpr int n = 16;
constexpr int count = 291;

/// The least of many rounds, each too short to fill the GPU's queue.
void print_cost(const char* language, const myriad::Context& context, auto call) {
  constexpr int calls = 100;
  double least = HUGE_VAL;
  for (int round = 0; round < 200; ++round) {
    context.synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count() / calls);
  }
  std::printf("%-24s %8.2f us\n", language, least);
}

void require(int status) {
  if (status != MYRIAD_SUCCESS) throw std::runtime_error(myriad_last_error());
}

}  // namespace

int main() try {
  constexpr int type = MYRIAD_COMPLEX_DOUBLE;
  const myriad::Context context;
  myriad::BatchedMatrix<std::complex<double>> a(context, count, n, n);
  myriad::Info info(context, count);
  a.set_identity();
  const myriad::BatchedView view(a.data(), count, n, n);
  const myriad::ArrayView info_view(info.data(), count);
  print_cost("C++, owners", context, [&] { myriad::inverse(context, a, a, info); });
  print_cost("C++, your memory", context, [&] { myriad::inverse(context, view, view, info_view); });

  myriad_context* in_c = nullptr;
  myriad_batch* a_in_c = nullptr;
  myriad_batch* info_in_c = nullptr;
  require(myriad_context_create(&in_c, context.device()));
  require(myriad_batch_create(&a_in_c, in_c, type, count, n, n));
  require(myriad_batch_create(&info_in_c, in_c, MYRIAD_INT, count, 1, 1));
  require(myriad_set_identity(a_in_c));
  print_cost("C, batches", context, [&] { require(myriad_inverse(a_in_c, a_in_c, info_in_c)); });
  print_cost("C, your memory", context, [&] {
    require(myriad_inverse_strided(in_c, type, MYRIAD_COLUMN_MAJOR, count, n, a.data(), n, n * n, a.data(), n, n * n,
                                   info.data()));
  });
  myriad_batch_destroy(a_in_c);
  myriad_batch_destroy(info_in_c);
  myriad_context_destroy(in_c);

  prepare_in_fortran(n, count);
  print_cost("Fortran", context, invert_in_fortran);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
