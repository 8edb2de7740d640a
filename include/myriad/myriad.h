// myriad's C interface, in the compiled library. docs/c.md is its manual.
//
// Calls mean what their namesakes do in C++. Each returns a status, and only those that move data to or from the host
// wait. Distances are in elements.
#ifndef MYRIAD_H
#define MYRIAD_H

// NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum myriad_status {
  MYRIAD_SUCCESS = 0,
  /// A misuse, found before anything was written.
  MYRIAD_INVALID_ARGUMENT = 1,
  MYRIAD_NO_DEVICE = 2,
  MYRIAD_OUT_OF_MEMORY = 3,
  MYRIAD_BACKEND_ERROR = 4,
  /// From `myriad_check` alone: to every other call a singular matrix is data.
  MYRIAD_SINGULAR_MATRIX = 5
};

// No two options share a value, so one in the wrong place is refused.

/// `MYRIAD_INT` is for pivots and info.
enum myriad_type {
  MYRIAD_FLOAT = 11,
  MYRIAD_DOUBLE = 12,
  MYRIAD_COMPLEX_FLOAT = 13,
  MYRIAD_COMPLEX_DOUBLE = 14,
  MYRIAD_INT = 15
};
enum myriad_layout { MYRIAD_COLUMN_MAJOR = 21, MYRIAD_ROW_MAJOR = 22 };
enum myriad_op { MYRIAD_NONE = 31, MYRIAD_TRANSPOSE = 32, MYRIAD_ADJOINT = 33 };
enum myriad_triangle { MYRIAD_LOWER = 41, MYRIAD_UPPER = 42 };

/// In place of a CUDA device number. `MYRIAD_AUTOMATIC` is the current GPU if there is one, else the host.
enum myriad_device { MYRIAD_HOST = -1, MYRIAD_AUTOMATIC = -2 };

typedef struct myriad_context myriad_context;
typedef struct myriad_batch myriad_batch;

/// The message of this thread's latest failure, valid until its next one.
const char* myriad_last_error(void);

// Contexts. A batch keeps its context alive, so they may be destroyed in any order. Destroying null does nothing.

int myriad_context_create(myriad_context** context, int device);
/// `stream` is a cudaStream_t, which must outlive the context and its batches.
int myriad_context_create_on_stream(myriad_context** context, void* stream);
void myriad_context_destroy(myriad_context* context);
int myriad_context_device(const myriad_context* context, int* device);
int myriad_synchronize(const myriad_context* context);

// Batches.

/// Zero-filled, packed and column-major.
int myriad_batch_create(myriad_batch** batch, const myriad_context* context, int type, int64_t count, int64_t rows,
                        int64_t cols);
/// A view of the caller's memory.
int myriad_batch_wrap(myriad_batch** batch, const myriad_context* context, int type, int layout, int64_t count,
                      int64_t rows, int64_t cols, void* data, int64_t ld, int64_t stride);
/// A view of `count` matrices from `first`, counting from 0. It keeps their memory alive.
int myriad_batch_slice(myriad_batch** part, const myriad_batch* whole, int64_t first, int64_t count);
int myriad_batch_clone(myriad_batch** copy, const myriad_batch* original);
void myriad_batch_destroy(myriad_batch* batch);

/// Null outputs are not wanted.
int myriad_batch_describe(const myriad_batch* batch, int* type, int64_t* count, int64_t* rows, int64_t* cols,
                          void** data);
/// The context lives as long as the batch. Do not destroy it.
int myriad_batch_context(const myriad_batch* batch, const myriad_context** context);

/// `values` holds `size` elements on the host, one matrix after another. They must fill the batch, and be of its type.
int myriad_upload(myriad_batch* to, int type, int layout, const void* values, int64_t size);
int myriad_download(const myriad_batch* from, int type, int layout, void* values, int64_t size);
int myriad_copy(const myriad_batch* from, myriad_batch* to);
int myriad_set_identity(myriad_batch* to);

/// Waits. `first` counts from 0, and is -1 if no matrix failed.
int myriad_count_failures(const myriad_batch* info, int64_t* count, int64_t* first);
/// Waits, and returns `MYRIAD_SINGULAR_MATRIX` if any matrix failed.
int myriad_check(const myriad_batch* info);

// Calls on batches run in the context of the first. Pivots, info and determinants are packed batches of any shape with
// the right number of elements. `alpha` and `beta` point to one double for a real type, and to two for a complex one.

int myriad_getrf(myriad_batch* a, myriad_batch* pivots, myriad_batch* info);
int myriad_getrs(int op, const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* b);
int myriad_getri(const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* inverse, myriad_batch* info);
int myriad_det_from_lu(const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* det);
int myriad_slogdet_from_lu(const myriad_batch* lu, const myriad_batch* pivots, myriad_batch* sign,
                           myriad_batch* log_abs);

int myriad_det(const myriad_batch* a, myriad_batch* det);
int myriad_slogdet(const myriad_batch* a, myriad_batch* sign, myriad_batch* log_abs);
int myriad_inverse(const myriad_batch* a, myriad_batch* inverse, myriad_batch* info);
int myriad_inverse_and_det(const myriad_batch* a, myriad_batch* inverse, myriad_batch* info, myriad_batch* det);
int myriad_inverse_and_slogdet(const myriad_batch* a, myriad_batch* inverse, myriad_batch* info, myriad_batch* sign,
                               myriad_batch* log_abs);
int myriad_solve(const myriad_batch* a, const myriad_batch* b, myriad_batch* x, myriad_batch* info);
int myriad_solve_and_det(const myriad_batch* a, const myriad_batch* b, myriad_batch* x, myriad_batch* info,
                         myriad_batch* det);
int myriad_solve_and_slogdet(const myriad_batch* a, const myriad_batch* b, myriad_batch* x, myriad_batch* info,
                             myriad_batch* sign, myriad_batch* log_abs);

int myriad_potrf(int triangle, myriad_batch* a, myriad_batch* info);
int myriad_potrs(int triangle, const myriad_batch* factor, myriad_batch* b);
int myriad_potri(int triangle, myriad_batch* factor, myriad_batch* info);
int myriad_logdet_from_cholesky(const myriad_batch* factor, myriad_batch* log_det);
int myriad_solve_positive_definite(int triangle, const myriad_batch* a, const myriad_batch* b, myriad_batch* x,
                                   myriad_batch* info);

int myriad_gemm(int op_a, int op_b, const double* alpha, const myriad_batch* a, const myriad_batch* b,
                const double* beta, myriad_batch* c);
int myriad_gemv(int op, const double* alpha, const myriad_batch* a, const myriad_batch* x, const double* beta,
                myriad_batch* y);

// The same on the caller's memory, for `count` matrices. Each operand is an address, a leading dimension and a stride.
// An input with a stride of 0 serves the whole batch, and then has one list of pivots.

int myriad_getrf_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t rows, int64_t cols,
                         void* a, int64_t lda, int64_t stride_a, int* pivots, int* info);
int myriad_getrs_strided(const myriad_context* context, int type, int layout, int op, int64_t count, int64_t n,
                         int64_t nrhs, const void* lu, int64_t ldlu, int64_t stride_lu, const int* pivots, void* b,
                         int64_t ldb, int64_t stride_b);
int myriad_getri_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* lu,
                         int64_t ldlu, int64_t stride_lu, const int* pivots, void* inverse, int64_t ldinverse,
                         int64_t stride_inverse, int* info);
int myriad_det_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* a,
                       int64_t lda, int64_t stride_a, void* det);
int myriad_slogdet_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* a,
                           int64_t lda, int64_t stride_a, void* sign, void* log_abs);
int myriad_inverse_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, const void* a,
                           int64_t lda, int64_t stride_a, void* inverse, int64_t ldinverse, int64_t stride_inverse,
                           int* info);
int myriad_solve_strided(const myriad_context* context, int type, int layout, int64_t count, int64_t n, int64_t nrhs,
                         const void* a, int64_t lda, int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b,
                         void* x, int64_t ldx, int64_t stride_x, int* info);

int myriad_potrf_strided(const myriad_context* context, int type, int layout, int triangle, int64_t count, int64_t n,
                         void* a, int64_t lda, int64_t stride_a, int* info);
int myriad_potrs_strided(const myriad_context* context, int type, int layout, int triangle, int64_t count, int64_t n,
                         int64_t nrhs, const void* factor, int64_t ldfactor, int64_t stride_factor, void* b,
                         int64_t ldb, int64_t stride_b);
int myriad_potri_strided(const myriad_context* context, int type, int layout, int triangle, int64_t count, int64_t n,
                         void* factor, int64_t ldfactor, int64_t stride_factor, int* info);

/// op(a) is m x k, and op(b) is k x n.
int myriad_gemm_strided(const myriad_context* context, int type, int layout, int op_a, int op_b, int64_t count,
                        int64_t m, int64_t n, int64_t k, const double* alpha, const void* a, int64_t lda,
                        int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b, const double* beta, void* c,
                        int64_t ldc, int64_t stride_c);
/// a is rows x cols, and each vector is contiguous.
int myriad_gemv_strided(const myriad_context* context, int type, int layout, int op, int64_t count, int64_t rows,
                        int64_t cols, const double* alpha, const void* a, int64_t lda, int64_t stride_a, const void* x,
                        int64_t stride_x, const double* beta, void* y, int64_t stride_y);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming)

#endif
