// myriad: dense linear algebra on many matrices at once.
#pragma once

#include "batched_matrix.cuh"
#include "blas.cuh"
#include "copy.cuh"
#include "determinant.cuh"
#include "info.cuh"
#include "inverse.cuh"
#include "lu.cuh"
#include "mixed.cuh"
#include "norm.cuh"
#include "print.cuh"
#include "refine.cuh"
#include "solve.cuh"
#include "team_lu.cuh"
#include "update.cuh"
#include "workspace.cuh"
