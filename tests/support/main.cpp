#define CATCH_CONFIG_RUNNER
#include <iostream>

#include "catch.hpp"
#include "path.hpp"

namespace test {

myriad::Context new_context(myriad::Allocator allocator) {
  if (path_has("host")) return myriad::Context::host(std::move(allocator));
  const myriad::Context gpu(nullptr, std::move(allocator));
  // Whether a batch fills the card decides the kernel. The suite's batches fill the emulated card and not a real one,
  // so one path on each is told otherwise.
  if (path_has("gpu-native")) gpu.state().multiprocessors = 1;
  if (path_has("backward")) gpu.state().multiprocessors = 8;
  return gpu;
}

myriad::Context card_of(int multiprocessors) {
  const myriad::Context made = new_context();
  made.state().multiprocessors = multiprocessors;
  return made;
}

const myriad::Context& context() {
  static const myriad::Context shared = new_context();
  return shared;
}

myriad::Backend backend() {
  if (path_has("vendor")) return myriad::Backend::vendor;
  return path_has("native") || is_emulated() ? myriad::Backend::native : myriad::Backend::automatic;
}

bool is_emulated() { return path_has("emulated"); }

}  // namespace test

int main(int argc, char** argv) try {
  test::context();
  Catch::Session session;
#if MYRIAD_CATCH_VERSION < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;  // else a filter that matches nothing would pass
#endif
  return session.run(argc, argv);
} catch (const myriad::NoDevice& error) {
  std::cout << "The GPU tests did not run: " << error.what() << '\n';
  return 1;
}
