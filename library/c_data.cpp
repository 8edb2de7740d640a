// The C interface's errors, contexts and batches.
#include <cstdio>
#include <exception>
#include <myriad/copy.cuh>
#include <myriad/info.cuh>
#include <new>

#include "handles.hpp"

namespace myriad::library {
namespace {

thread_local char last_error[512];

int reported(int status, const char* message) noexcept {
  std::snprintf(last_error, sizeof(last_error), "%s", message);
  return status;
}

/// A failure leaves null, which is safe to destroy.
template <class Handle, class Make>
int create(const char* name, Handle** handle, Make make) noexcept {
  return status_of([&] {
    const Call call{name};
    Handle*& made = call.given("the pointer to the new handle", handle);
    made = nullptr;
    made = std::make_unique<Handle>(make(call)).release();
  });
}

myriad_batch allocate(Call call, const myriad_context& context, int type, detail::Extents extents) {
  const std::size_t element_bytes = call.element_bytes(type);
  detail::check_extents(call.name, extents, element_bytes);
  const auto memory = std::make_shared<Array<std::byte>>(
      context, extents.elements() * static_cast<Index>(element_bytes), detail::Uninitialized{});
  return {context, type, detail::Geometry::packed(extents, memory->data(), context.state()), memory};
}

/// For calls that only move elements, to which an int is as good as a float.
myriad_batch as_numbers(myriad_batch batch) {
  static_assert(sizeof(int) == sizeof(float));
  if (batch.type == MYRIAD_INT) batch.type = MYRIAD_FLOAT;
  return batch;
}

/// Runs `move(context, matrices, values, layout)`.
template <class Move>
int transfer(const char* name, const myriad_batch* batch, int type, int layout, const void* values, Index size,
             Move move) noexcept {
  return status_of([&] {
    const Call call{name};
    call.expect_type("values", type, call.given("the batch", batch).type);
    if (size != 0) call.given("values", static_cast<const std::byte*>(values));
    const myriad_batch numbers = as_numbers(*batch);
    with_type(call, "the batch", &numbers, [&](auto typed) {
      const auto matrices = typed.matrices("the batch", &numbers);
      using T = decltype(matrices)::value_type;
      move(typed.context, matrices, ArrayView<T>(static_cast<T*>(const_cast<void*>(values)), size),
           call.layout(layout));
    });
  });
}

void copy_batch(Call call, const myriad_batch* from, const myriad_batch* to) {
  const myriad_batch source = as_numbers(call.given("from", from));
  const myriad_batch target = as_numbers(call.given("to", to));
  call.expect_type("to", to->type, from->type);
  with_type(call, "from", &source,
            [&](auto typed) { copy(typed.context, typed.matrices("from", &source), typed.matrices("to", &target)); });
}

}  // namespace

int report_exception() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return reported(MYRIAD_INVALID_ARGUMENT, error.what());
  } catch (const NoDevice& error) {
    return reported(MYRIAD_NO_DEVICE, error.what());
  } catch (const OutOfMemory& error) {
    return reported(MYRIAD_OUT_OF_MEMORY, error.what());
  } catch (const SingularMatrix& error) {
    return reported(MYRIAD_SINGULAR_MATRIX, error.what());
  } catch (const std::bad_alloc&) {
    return reported(MYRIAD_OUT_OF_MEMORY, "myriad: out of host memory");
  } catch (const std::exception& error) {
    return reported(MYRIAD_BACKEND_ERROR, error.what());
  }
}

}  // namespace myriad::library

using namespace myriad::library;
using myriad::Context;

const char* myriad_last_error() { return last_error; }

int myriad_context_create(myriad_context** context, int device) {
  return create("context_create", context, [&](Call) {
    return device == MYRIAD_HOST        ? Context::host()
           : device == MYRIAD_AUTOMATIC ? Context::automatic()
                                        : Context::gpu(device);
  });
}

int myriad_context_create_on_stream(myriad_context** context, void* stream) {
  return create("context_create_on_stream", context, [&](Call) { return Context(static_cast<cudaStream_t>(stream)); });
}

void myriad_context_destroy(myriad_context* context) { delete context; }

int myriad_context_device(const myriad_context* context, int* device) {
  const Call call{"context_device"};
  return status_of([&] { call.given("device", device) = call.given("context", context).device(); });
}

int myriad_synchronize(const myriad_context* context) {
  return status_of([&] { Call{"synchronize"}.given("context", context).synchronize(); });
}

int myriad_batch_create(myriad_batch** batch, const myriad_context* context, int type, int64_t count, int64_t rows,
                        int64_t cols) {
  return create("batch_create", batch, [&](Call call) {
    myriad_batch made = allocate(call, call.given("context", context), type, {count, rows, cols});
    myriad::detail::set_bytes(made.context, made.memory->data(), 0, myriad::detail::to_size(made.memory->size()));
    return made;
  });
}

int myriad_batch_wrap(myriad_batch** batch, const myriad_context* context, int type, int layout, int64_t count,
                      int64_t rows, int64_t cols, void* data, int64_t ld, int64_t stride) {
  return create("batch_wrap", batch, [&](Call call) {
    return call.wrap("data", context, type, layout, {count, rows, cols}, data, ld, stride);
  });
}

int myriad_batch_slice(myriad_batch** part, const myriad_batch* whole, int64_t first, int64_t count) {
  return create("batch_slice", part, [&](Call call) {
    myriad_batch made = call.given("whole", whole);
    made.geometry = made.geometry.slice(first, count);
    return made;
  });
}

int myriad_batch_clone(myriad_batch** copy, const myriad_batch* original) {
  return create("batch_clone", copy, [&](Call call) {
    const myriad_batch& from = call.given("original", original);
    myriad_batch made = allocate(call, from.context, from.type, from.geometry);
    copy_batch(call, &from, &made);
    return made;
  });
}

void myriad_batch_destroy(myriad_batch* batch) { delete batch; }

int myriad_batch_describe(const myriad_batch* batch, int* type, int64_t* count, int64_t* rows, int64_t* cols,
                          void** data) {
  return status_of([&] {
    const Call call{"batch_describe"};
    const myriad::detail::Geometry& geometry = call.given("the batch", batch).geometry;
    const auto offset = myriad::detail::to_size(geometry.offset) * call.element_bytes(batch->type);
    if (type != nullptr) *type = batch->type;
    if (count != nullptr) *count = geometry.batch;
    if (rows != nullptr) *rows = geometry.rows;
    if (cols != nullptr) *cols = geometry.cols;
    if (data != nullptr) *data = static_cast<std::byte*>(const_cast<void*>(geometry.address)) + offset;
  });
}

int myriad_batch_context(const myriad_batch* batch, const myriad_context** context) {
  const Call call{"batch_context"};
  return status_of([&] { call.given("context", context) = &call.given("batch", batch).context; });
}

int myriad_upload(myriad_batch* to, int type, int layout, const void* values, int64_t size) {
  return transfer("upload", to, type, layout, values, size, [](const auto&... all) { myriad::copy_from_host(all...); });
}

int myriad_download(const myriad_batch* from, int type, int layout, void* values, int64_t size) {
  return transfer("download", from, type, layout, values, size,
                  [](const auto&... all) { myriad::copy_to_host(all...); });
}

int myriad_copy(const myriad_batch* from, myriad_batch* to) {
  return status_of([&] { copy_batch({"copy"}, from, to); });
}

int myriad_set_identity(myriad_batch* to) {
  return dispatch("set_identity", "to", to,
                  [&](auto call) { myriad::set_identity(call.context, call.matrices("to", to)); });
}

int myriad_count_failures(const myriad_batch* info, int64_t* count, int64_t* first) {
  return status_of([&] {
    const Call call{"count_failures"};
    const auto entries = call.elements_of<int>("info", info);
    const myriad::Failures found = myriad::count_failures(info->context, entries).get();
    if (count != nullptr) *count = found.count;
    if (first != nullptr) *first = found.first;
  });
}

int myriad_check(const myriad_batch* info) {
  return status_of([&] {
    const auto entries = Call{"check"}.elements_of<int>("info", info);
    myriad::check(info->context, entries);
  });
}
