// The users' kernels of the suite, as one more family to instantiate beside the library's.
#pragma once

#include "team_cholesky_kernel.hpp"
#include "team_lu_kernel.hpp"

#define MYRIAD_INSTANTIATE_TEAMS(S) MYRIAD_LAUNCH_IN_TEAMS(TeamLuJob<S>) MYRIAD_LAUNCH_IN_TEAMS(TeamCholeskyJob<S>)
