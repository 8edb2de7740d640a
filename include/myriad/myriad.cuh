// myriad: dense linear algebra on many matrices at once. streamed.cuh and mpi.cuh are included on their own.
#pragma once

#include "batched_matrix.cuh"
#include "blas.cuh"
#include "cholesky.cuh"
#include "copy.cuh"
#include "determinant.cuh"
#include "info.cuh"
#include "inverse.cuh"
#include "least_squares.cuh"
#include "lu.cuh"
#include "mixed.cuh"
#include "norm.cuh"
#include "positive_definite.cuh"
#include "print.cuh"
#include "qr.cuh"
#include "refine.cuh"
#include "solve.cuh"
#include "team_cholesky.cuh"
#include "team_lu.cuh"
#include "update.cuh"
#include "workspace.cuh"

#ifdef MYRIAD_COMPILED
#include "detail/compiled.hpp"
#endif
