# myriad_instantiate(<variable> <extension> <families> <header>...) lists generated sources, one for each element type
# and each MYRIAD_INSTANTIATE_<family>. The first header says how kernels are launched. Many files keep all cores busy.
function(myriad_instantiate variable extension families)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes} "#include \"${PROJECT_SOURCE_DIR}/library/entry_points.hpp\"\n")
  set(sources)
  foreach(scalar ComplexDouble ComplexFloat double float)
    foreach(family ${families})
      set(source ${CMAKE_CURRENT_BINARY_DIR}/${variable}/${scalar}_${family}.${extension})
      file(CONFIGURE OUTPUT ${source} CONTENT "${includes}MYRIAD_INSTANTIATE_${family}(${scalar})\n")
      list(APPEND sources ${source})
    endforeach()
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

set(families MIXED SOLVE FACTOR SUBSTITUTE INVERT MASKED OTHERS CHOLESKY QR)
set(myriad_families ${families} PARENT_SCOPE)
myriad_instantiate(kernels cu "${families}" myriad/gpu/run.cuh)

add_library(myriad_host_jobs OBJECT EXCLUDE_FROM_ALL host_jobs.cpp)
set_target_properties(myriad_host_jobs PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(myriad_host_jobs PRIVATE myriad::myriad)

add_library(myriad_c SHARED ${kernels} c_calls.cpp c_data.cpp c_strided.cpp fortran_variables.cpp)
add_library(myriad::c ALIAS myriad_c)
set_target_properties(myriad_c PROPERTIES OUTPUT_NAME myriad EXPORT_NAME c CUDA_RUNTIME_LIBRARY Shared
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(myriad_c PRIVATE $<$<COMPILE_LANGUAGE:CXX>:MYRIAD_COMPILED>)
target_include_directories(myriad_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(myriad_c PRIVATE myriad::myriad myriad_host_jobs)

add_library(myriad_compiled INTERFACE)
add_library(myriad::compiled ALIAS myriad_compiled)
set_target_properties(myriad_compiled PROPERTIES EXPORT_NAME compiled)
target_compile_definitions(myriad_compiled INTERFACE MYRIAD_COMPILED)
target_compile_features(myriad_compiled INTERFACE cxx_std_17)
target_link_libraries(myriad_compiled INTERFACE myriad::c myriad::myriad CUDA::cudart)

include(${PROJECT_SOURCE_DIR}/cmake/myriad-fortran.cmake)
myriad_add_fortran_module(${PROJECT_SOURCE_DIR}/fortran)

if(NOT MYRIAD_BUILD_LIBRARY)
  set_target_properties(myriad_c PROPERTIES EXCLUDE_FROM_ALL ON) # the tests and benchmarks still link it
  return()
endif()

install(TARGETS myriad_c myriad_compiled EXPORT myriad-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/fortran DESTINATION ${CMAKE_INSTALL_DATADIR}/myriad)
