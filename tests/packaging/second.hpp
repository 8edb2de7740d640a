#pragma once

#include <myriad/myriad.cuh>

float det_in_second_file(const myriad::BatchedMatrix<float>& a);
