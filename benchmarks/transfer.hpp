// Times the copies between a batch and a std::vector, beside cudaMemcpy of as many bytes.
#pragma once

#include <algorithm>
#include <vector>

#include "problem.hpp"

namespace benchmark {

template <class T>
Result time_transfer(const myriad::Context& gpu, const Case& job) {
  const Stored<T> stored(gpu, job.variant, job.batch, job.n, job.n);
  myriad::Array<T> packed(gpu, job.batch * job.n * job.n);
  fill_random(reinterpret_cast<test::RealOf<T>*>(packed.data()),
              static_cast<std::size_t>(packed.size()) * sizeof(T) / sizeof(test::RealOf<T>), 1);
  const std::vector<T> expected = packed.to_host();
  std::vector<T> values = expected;

  const bool up = job.op == "copy_from";
  const Action raw = [&] {
    myriad::detail::check_cuda(cudaMemcpy(up ? packed.data() : values.data(), up ? values.data() : packed.data(),
                                          values.size() * sizeof(T), cudaMemcpyDefault),
                               "copying");
  };
  const double raw_microseconds = measure([] {}, raw).microseconds;
  const Action upload = [&] { myriad::copy_from_host(gpu, stored.view(), expected); };
  const Action download = [&] { myriad::copy_to_host(gpu, stored.view(), values); };
  upload();
  const Timing ours = measure([] {}, up ? upload : download);
  std::fill(values.begin(), values.end(), T{});
  download();
  return {ours, raw_microseconds, raw_microseconds, values == expected ? 0.0 : test::ratio_limit};
}

}  // namespace benchmark
