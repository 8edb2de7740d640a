// Times the calls that move a batch to or from the host, beside cudaMemcpy of as many bytes.
#pragma once

#include <algorithm>
#include <myriad/streamed.cuh>
#include <utility>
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
  std::ranges::fill(values, T{});
  download();
  return {ours, raw_microseconds, raw_microseconds, values == expected ? 0.0 : test::ratio_limit};
}

/// The inverse of a batch on the host, beside two copies of its size that run at once, one each way.
template <class T>
Result time_streaming(const myriad::Context& gpu, const Case& job) {
  using myriad::detail::check_cuda;
  using Matrices = myriad::BatchedMatrix<T>;
  const auto host = myriad::Context::host(job.mentions("pinned") ? myriad::pinned_allocator() : myriad::Allocator{});
  Matrices a(host, job.batch, job.n, job.n);
  Matrices inverse(host, job.batch, job.n, job.n);
  Matrices sent(gpu, job.batch, job.n, job.n);
  const Matrices fetched(gpu, job.batch, job.n, job.n);
  myriad::Info info(host, job.batch);
  const std::size_t bytes = static_cast<std::size_t>(a.size()) * sizeof(T);
  fill_random(reinterpret_cast<test::RealOf<T>*>(sent.data()), bytes / sizeof(test::RealOf<T>), 1);
  sent.copy_to(myriad::ArrayView(a.data(), a.size()));

  const auto up = myriad::detail::make_stream();
  const auto down = myriad::detail::make_stream();
  const Action both_ways = [&] {
    check_cuda(cudaMemcpyAsync(sent.data(), a.data(), bytes, cudaMemcpyDefault, up.get()), "copying");
    check_cuda(cudaMemcpyAsync(inverse.data(), fetched.data(), bytes, cudaMemcpyDefault, down.get()), "copying");
    check_cuda(cudaDeviceSynchronize(), "copying");
  };
  const double raw_microseconds = measure([] {}, both_ways).microseconds;
  const auto invert = [](const myriad::Context& on, auto... operands) { myriad::inverse(on, operands...); };
  const Action streamed = [&] {
    myriad::stream_through(gpu, invert, std::as_const(a), myriad::write_only(inverse), myriad::write_only(info));
  };
  const Timing ours = measure([] {}, streamed);
  const auto last = [&](const Matrices& of) { return test::download(of.slice(job.batch - 1, 1))[0]; };
  return {ours, raw_microseconds, raw_microseconds, test::inverse_ratio(test::precision<T>, last(a), last(inverse))};
}

}  // namespace benchmark
