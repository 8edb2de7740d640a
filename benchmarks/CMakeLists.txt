add_executable(myriad_benchmark main.cpp card.cu in_kernel.cu ${PROJECT_SOURCE_DIR}/tests/support/reference.cpp)
target_link_libraries(myriad_benchmark PRIVATE myriad_kernels)

if(LAPACK_FOUND)
  add_executable(myriad_host_benchmark host.cpp)
  target_link_libraries(myriad_host_benchmark PRIVATE myriad_kernels)
endif()
