add_executable(myriad_benchmark main.cpp card.cu in_kernel.cu ${PROJECT_SOURCE_DIR}/tests/support/reference.cpp)
set_target_properties(myriad_benchmark PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_include_directories(myriad_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(myriad_benchmark PRIVATE myriad::compiled)

if(LAPACK_FOUND)
  add_executable(myriad_host_benchmark host.cpp)
  target_link_libraries(myriad_host_benchmark PRIVATE myriad::compiled)
endif()

if(TARGET myriad::fortran)
  add_executable(myriad_languages_benchmark languages.cpp languages.f90)
  target_link_libraries(myriad_languages_benchmark PRIVATE myriad::compiled myriad::fortran)
endif()
