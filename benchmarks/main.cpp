// Times myriad beside the vendor's best way and the card's floor. docs/performance.md describes the method.
#include <getopt.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "decomposition.hpp"
#include "problem.hpp"
#include "routine.hpp"
#include "transfer.hpp"

namespace benchmark {
namespace {

using myriad::Index;
using Words = std::vector<std::string>;

constexpr const char* usage = R"(Options take comma-separated lists.
  --op       getrf,getrs,getri,inverse,solve,slogdet,gemm,gemv (the default); copy_from,copy_to;
             streamed_pinned,streamed_pageable;
             "decompositions" or "routines", or any of those that they stand for, below
  --type     s,d,c,z (default: all)
  --suite    full,small,untuned (default: all; ignored with --n)
  --n        sizes
  --batch    batch sizes (default: what fills the card)
  --nrhs     right-hand sides, or the rank of rank_update; may be "n" (default: 1)
  --aspect   for the QR family, the rows as a multiple of n (default: 1)
  --variant  plain,allocating,row_major,padded,pointers,transposed,broadcast,native,vendor (default: plain)
  --max-n    skip larger sizes
  --vendor   yes or no: whether to time the vendor too (default: yes)
  --csv      a file for the results
)";

constexpr const char* computations = "getrf,getrs,getri,inverse,solve,slogdet,gemm,gemv";

const std::map<std::string, std::string>& choices() {
  static const std::map<std::string, std::string> all{
      {"op", computations + std::string(",copy_from,copy_to,streamed_pinned,streamed_pageable,") + decompositions +
                 ',' + routines},
      {"type", "s,d,c,z"},
      {"suite", "full,small,untuned"},
      {"variant", "plain,allocating,row_major,padded,pointers,transposed,broadcast,native,vendor"},
      {"vendor", "yes,no"}};
  return all;
}

Words split(const std::string& list) {
  Words words;
  std::istringstream stream(list);
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

bool has(const Words& words, const std::string& word) { return std::ranges::count(words, word) != 0; }

int positive(const std::string& word) {
  std::istringstream stream(word);
  int value = 0;
  if (!(stream >> value) || !stream.eof() || value < 1)
    throw std::invalid_argument(word + " is not a positive integer");
  return value;
}

std::map<std::string, std::string> parse(int argc, char** argv) {
  std::map<std::string, std::string> values = choices();
  values.insert({{"n", ""}, {"batch", ""}, {"nrhs", "1"}, {"aspect", "1"}, {"max-n", "1000000"}, {"csv", ""}});
  values["variant"] = "plain";
  values["op"] = computations;
  std::vector<option> known;
  known.reserve(values.size() + 1);
  for (const auto& entry : values) known.push_back({entry.first.c_str(), required_argument, nullptr, 0});
  known.push_back({});
  for (int index = 0, found = 0; (found = getopt_long(argc, argv, "", known.data(), &index)) != -1;) {
    if (found != 0) throw std::invalid_argument(usage);
    values[known[static_cast<std::size_t>(index)].name] = optarg;
  }
  if (optind != argc) throw std::invalid_argument(usage);
  if (values["op"] == "routines") values["op"] = routines;
  if (values["op"] == "decompositions") values["op"] = decompositions;
  for (const auto& [name, allowed] : choices()) {
    for (const std::string& word : split(values[name])) {
      if (!has(split(allowed), word))
        myriad::detail::fail<std::invalid_argument>("--", name, " ", word, " is none of ", allowed);
    }
  }
  return values;
}

/// A size and a batch; a batch of 0 fills the card.
using Shapes = std::vector<std::pair<int, Index>>;

Shapes shapes_of(std::map<std::string, std::string>& options) {
  Shapes shapes;
  const auto add = [&](int n) {
    if (options["batch"].empty()) shapes.emplace_back(n, 0);
    for (const std::string& batch : split(options["batch"])) shapes.emplace_back(n, positive(batch));
  };
  for (const std::string& n : split(options["n"])) add(positive(n));
  const Words suites = shapes.empty() ? split(options["suite"]) : Words{};
  if (has(suites, "full")) {
    for (const int n : {2, 3, 4, 6, 8, 12, 16, 24, 32, 33, 48, 64, 96, 128, 192, 256, 512}) add(n);
  }
  if (has(suites, "small")) {
    shapes.insert(shapes.end(),
                  {{16, 291}, {32, 291}, {64, 291}, {128, 291}, {256, 10}, {1024, 4}, {1024, 64}, {2048, 4}});
  }
  if (has(suites, "untuned")) {
    std::random_device entropy;
    for (const int top : {8, 16, 32, 64, 128, 256})
      add(std::uniform_int_distribution<int>(top / 2 + 1, top - 1)(entropy));
  }
  return shapes;
}

template <class T>
Result run_as(const myriad::Context& gpu, Case& job, const Ceilings& ceilings, bool with_vendor) {
  const Index fitting = (Index{512} << 20U) / (Index{job.rows()} * job.n * Index{sizeof(T)});
  if (job.batch == 0) job.batch = std::clamp<Index>(fitting, 256, 4194304);
  if (job.is_transfer()) return time_transfer<T>(gpu, job);
  if (job.is_streamed()) return time_streaming<T>(gpu, job);
  if (job.is_among(decompositions)) return Decomposition<T>(gpu, job).run(ceilings, with_vendor);
  if (job.is_routine()) return Routine<T>(gpu, job, ceilings).run(with_vendor);
  return Problem<T>(gpu, job).run(ceilings, with_vendor);
}

std::vector<Case> cases_of(std::map<std::string, std::string>& options) {
  std::vector<Case> cases;
  const Shapes shapes = shapes_of(options);
  for (const std::string& op : split(options["op"])) {
    for (const std::string& type : split(options["type"])) {
      for (const auto& [n, batch] : shapes) {
        for (const std::string& nrhs : split(options["nrhs"])) {
          for (const std::string& variant : split(options["variant"])) {
            for (const std::string& aspect : split(options["aspect"])) {
              const Case job{op, variant, type[0], n, batch, nrhs == "n" ? n : positive(nrhs), positive(aspect)};
              if (job.makes_sense() && n <= positive(options["max-n"])) cases.push_back(job);
            }
          }
        }
      }
    }
  }
  return cases;
}

int run(int argc, char** argv) {
  if (has(Words(argv, argv + argc), "--help")) {
    std::cout << usage << '\n' << decompositions << "\n\n" << routines << '\n';
    return 0;
  }
  auto options = parse(argc, argv);
  const std::vector<Case> cases = cases_of(options);
  const myriad::Context gpu;
  std::ofstream csv;
  if (!options["csv"].empty()) {
    csv.open(options["csv"]);
    if (!csv) throw std::invalid_argument("cannot write " + options["csv"]);
  }
  csv << "op,type,n,batch,microseconds,vendor_microseconds,floor_microseconds,host_microseconds,error_ratio\n";

  const Ceilings ceilings = measure_ceilings();
  std::printf("launch %.1f us, copy %.0f GB/s, float %.1f TFLOP/s, double %.1f TFLOP/s\n", ceilings.launch_microseconds,
              ceilings.bytes_per_microsecond / 1e3, ceilings.float_flops_per_microsecond / 1e6,
              ceilings.double_flops_per_microsecond / 1e6);
  std::printf("%-24s %4s %5s %8s %10s %10s %10s %8s %7s\n", "op", "type", "n", "batch", "us", "vendor us", "floor us",
              "host us", "error");
  int wrong = 0;
  for (Case job : cases) {
    const auto runner = job.type == 's'   ? run_as<float>
                        : job.type == 'd' ? run_as<double>
                        : job.type == 'c' ? run_as<std::complex<float>>
                                          : run_as<std::complex<double>>;
    const Result result = runner(gpu, job, ceilings, has(split(options["vendor"]), "yes"));
    const bool right = result.error_ratio < test::ratio_limit;
    wrong += right ? 0 : 1;
    std::printf("%-24s %4c %5d %8ld %10.1f %10.1f %10.1f %8.1f %7.2f%s\n", job.name().c_str(), job.type, job.n,
                job.batch, result.ours.microseconds, result.vendor_microseconds.value_or(NAN),
                result.floor_microseconds, result.ours.host_microseconds, result.error_ratio, right ? "" : " WRONG");
    csv << job.name() << ',' << job.type << ',' << job.n << ',' << job.batch << ',' << result.ours.microseconds << ',';
    if (result.vendor_microseconds) csv << *result.vendor_microseconds;
    csv << ',' << result.floor_microseconds << ',' << result.ours.host_microseconds << ',' << result.error_ratio << '\n'
        << std::flush;
  }
  if (wrong != 0) std::cerr << wrong << " results were wrong\n";
  return wrong == 0 ? 0 : 1;
}

}  // namespace
}  // namespace benchmark

int main(int argc, char** argv) try { return benchmark::run(argc, argv); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
