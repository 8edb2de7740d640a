#include "second.hpp"

float det_in_second_file(const myriad::BatchedMatrix<float>& a) {
  return myriad::det(a, myriad::size<2>, myriad::Backend::native).to_host()[0];
}
