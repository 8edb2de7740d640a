#include "host_jobs.hpp"

MYRIAD_HOST_JOBS()
