# Defines myriad::dependencies from what the consuming machine has, in a build tree and after an install alike.
if(TARGET myriad::dependencies)
  return()
endif()

option(MYRIAD_USE_OPENMP "Spread host batches over threads if OpenMP is found" ON)
option(MYRIAD_USE_LAPACK "Offer Backend::vendor on the host if LAPACK is found" ON)

enable_language(CXX) # the find modules need it, and a consumer may have enabled only CUDA
find_package(CUDAToolkit 12.8 REQUIRED)
find_package(Threads REQUIRED)

add_library(myriad::dependencies INTERFACE IMPORTED)
target_compile_features(myriad::dependencies INTERFACE cuda_std_17) # a C++ feature would fail a CUDA-only parent
target_link_libraries(myriad::dependencies INTERFACE CUDA::cublas CUDA::cusolver Threads::Threads)

if(MYRIAD_USE_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(myriad::dependencies INTERFACE OpenMP::OpenMP_CXX)
    target_compile_options(myriad::dependencies
                           INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
  endif()
endif()

# The bindings pass 32-bit integers.
if(MYRIAD_USE_LAPACK AND NOT BLA_SIZEOF_INTEGER EQUAL 8)
  find_package(LAPACK QUIET)
  if(LAPACK_FOUND)
    target_link_libraries(myriad::dependencies INTERFACE LAPACK::LAPACK)
    target_compile_definitions(myriad::dependencies INTERFACE MYRIAD_HAS_LAPACK)
  endif()
endif()
