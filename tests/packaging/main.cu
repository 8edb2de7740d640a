// With second.cu: two source files that use the same kernels, and must link together.
#include "second.hpp"

int main() {
  myriad::BatchedMatrix<float> a(myriad::Context::automatic(), 1, 2, 2);
  a.copy_from({1, 2, 3, 4});
  return myriad::det(a, myriad::size<2>).to_host()[0] == -2 && det_in_second_file(a) == -2 ? 0 : 1;
}
