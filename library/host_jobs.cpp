#include <myriad/detail/compiled.hpp>

MYRIAD_HOST_CODE()
