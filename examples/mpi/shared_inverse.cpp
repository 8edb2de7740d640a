// Rank 0 has a batch, and all ranks invert it: mpirun -n 3 shared_inverse
#include <cmath>
#include <iostream>
#include <myriad/mpi.cuh>
#include <myriad/myriad.cuh>
#include <vector>

namespace {

constexpr int batch = 1000;
constexpr int singular = 900;

bool run(bool is_root) {
  std::vector<double> all;  // [1 k; 1 900] for each k, by columns
  for (int k = 0; is_root && k < batch; ++k) all.insert(all.end(), {1, 1, 1.0 * k, singular});

  const auto context = myriad::mpi::context_for_rank(MPI_COMM_WORLD);
  const myriad::mpi::Split split(MPI_COMM_WORLD, context, batch);
  myriad::BatchedMatrix<double> a(context, 0, 2, 2);
  myriad::Info info(context, 0);
  myriad::mpi::together(MPI_COMM_WORLD, [&] {  // if one rank runs out of memory, all hear of it
    a.resize(split.count());
    info = myriad::Info(context, split.count());
  });

  split.scatter(all, a);
  myriad::mpi::together(MPI_COMM_WORLD, [&] { myriad::inverse(context, a, a, info); });
  split.gather(a, all);
  const myriad::Failures failures = split.failures(info);  // the same on every rank

  bool right = failures.count == 1 && failures.first == singular;
  if (!is_root) return right;
  std::cout << failures.count << " of " << batch << " failed, from matrix " << failures.first << '\n';
  for (std::size_t k = 0; k < batch; ++k) {
    right &= k == singular || std::abs(all[4 * k + 3] * (singular - static_cast<double>(k)) - 1) < 1e-13;
  }
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool right = run(rank == 0);
  MPI_Finalize();
  return right ? 0 : 1;
}
