cmake_minimum_required(VERSION 4.4)
project(myriad_on_mpi LANGUAGES CXX)

find_package(myriad REQUIRED COMPONENTS library)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
add_executable(shared_inverse shared_inverse.cpp)
target_link_libraries(shared_inverse PRIVATE myriad::compiled MPI::MPI_CXX)

enable_testing()
foreach(ranks 1 2 3)
  add_test(NAME ranks.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:shared_inverse>)
endforeach()
