// myriad: dense linear algebra on many matrices at once.
#pragma once

#include "batched_matrix.cuh"
#include "blas.cuh"
#include "copy.cuh"
#include "determinant.cuh"
#include "info.cuh"
#include "inverse.cuh"
#include "lu.cuh"
#include "print.cuh"
#include "solve.cuh"
#include "workspace.cuh"
