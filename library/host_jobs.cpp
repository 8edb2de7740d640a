#include <myriad/host/compiled.hpp>

MYRIAD_HOST_JOBS()
