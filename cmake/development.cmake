# What myriad's own tests, examples and benchmark share. Consumers never see it.
option(MYRIAD_WARNINGS_AS_ERRORS "Fail myriad's own targets on a warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# "native" is an error on a machine without a GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  enable_language(CUDA)
  if(CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_NATIVE} CACHE STRING "CUDA architectures" FORCE)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 75-real CACHE STRING "CUDA architectures" FORCE)
  endif()
endif()
enable_language(CUDA)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wshadow>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wconversion>")
if(MYRIAD_WARNINGS_AS_ERRORS)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

# myriad_add_kernels(<target> <extension> <header>) builds a library of every GPU entry point, launched as <header>
# says. Files that link it are plain C++, and compile in seconds. Many small objects keep all cores busy.
function(myriad_add_kernels target extension header)
  set(sources)
  foreach(scalar ComplexDouble ComplexFloat double float)
    foreach(family MIXED SOLVE FACTOR SUBSTITUTE INVERT MASKED OTHERS CHOLESKY QR)
      set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}/${scalar}_${family}.${extension})
      file(CONFIGURE OUTPUT ${source} CONTENT
           "#include \"${header}\"\n#include \"support/entry_points.hpp\"\nMYRIAD_INSTANTIATE_${family}(${scalar})\n")
      list(APPEND sources ${source})
    endforeach()
  endforeach()
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PUBLIC myriad::myriad)
endfunction()

myriad_add_kernels(myriad_kernels cu myriad/gpu/run.cuh)
target_link_libraries(myriad_kernels PUBLIC CUDA::cudart_static)
