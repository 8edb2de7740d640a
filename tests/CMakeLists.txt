option(MYRIAD_REQUIRE_GPU "Fail, rather than skip, the tests that need a GPU when there is none" OFF)
option(MYRIAD_HOST_SANITIZERS "Also run the host path under AddressSanitizer and UBSan" OFF)

include(${PROJECT_SOURCE_DIR}/cmake/catch2.cmake)
set(catch_version 3)
if(Catch2_VERSION AND Catch2_VERSION VERSION_LESS 3)
  set(catch_version 2)
endif()

# The suite is compiled once and linked twice: with the GPU's kernels, and with the same kernels on emulated lanes.
set(suite accuracy_test.cpp batch_size_test.cpp blas_test.cpp cholesky_test.cpp context_test.cpp every_kernel_test.cpp
          misuse_test.cpp mixed_test.cpp newton_test.cpp owner_test.cpp qr_test.cpp rectangular_test.cpp
          routes_test.cpp special_values_test.cpp storage_test.cpp streamed_test.cpp team_lu_test.cpp trust_test.cpp
          update_test.cpp)

add_library(myriad_test_support STATIC support/main.cpp support/reference.cpp)
target_include_directories(myriad_test_support PUBLIC .)
target_compile_definitions(myriad_test_support PUBLIC MYRIAD_CATCH_VERSION=${catch_version})
target_link_libraries(myriad_test_support PUBLIC myriad::myriad Catch2::Catch2)

set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0) # Catch2 2 is compiled here

add_library(myriad_suite OBJECT ${suite})
target_compile_options(myriad_suite PRIVATE -Og)
target_precompile_headers(myriad_suite PRIVATE support/checks.hpp)
target_link_libraries(myriad_suite PUBLIC myriad_test_support)

# It takes the library's kernels without MYRIAD_COMPILED, which would keep its CUDA file from compiling any.
myriad_instantiate(users_kernels cu TEAMS myriad/gpu/run.cuh support/team_entry_points.hpp)
add_executable(myriad_tests ${users_kernels} c_interface_test.cpp header_only_test.cu large_test.cpp stream_test.cpp)
set_target_properties(myriad_tests PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_compile_options(myriad_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
target_link_libraries(myriad_tests PRIVATE myriad_suite myriad_test_support myriad::c)

myriad_instantiate(emulated_kernels cpp "${myriad_families};TEAMS" emulator/fibers.hpp support/team_entry_points.hpp)
set_source_files_properties(${emulated_kernels} PROPERTIES COMPILE_OPTIONS -Og) # a third of the compile time
add_library(myriad_emulator STATIC ${emulated_kernels} emulator/fibers.cpp emulator/runtime.cpp)
target_include_directories(myriad_emulator PUBLIC .)
target_link_libraries(myriad_emulator PUBLIC myriad::myriad)
add_executable(myriad_emulated_tests)
target_link_libraries(myriad_emulated_tests PRIVATE myriad_suite myriad_host_jobs myriad_emulator)

function(add_run name program path label filter)
  add_test(NAME ${name} COMMAND ${program} ${filter})
  # Tests run side by side, so each gets few threads, and they do not spin.
  set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT
    "MYRIAD_TEST_PATH=${path};OMP_NUM_THREADS=2;OMP_WAIT_POLICY=passive;OPENBLAS_NUM_THREADS=1;ASAN_OPTIONS=allocator_may_return_null=1:protect_shadow_gap=0")
  if(path MATCHES gpu AND NOT MYRIAD_REQUIRE_GPU)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "The GPU tests did not run")
  endif()
endfunction()

# One run for each element type, and one for the rest.
function(add_path name program path label excluded_tags)
  set(others "${excluded_tags}")
  foreach(type float double cfloat cdouble)
    add_run(${name}.${type} ${program} ${path} ${label} "${excluded_tags}* - ${type}")
    string(APPEND others "~\"* - ${type}\"")
  endforeach()
  add_run(${name}.other ${program} ${path} ${label} ${others})
endfunction()

add_path(host myriad_tests host host "~[gpu]~[large]")
if(LAPACK_FOUND)
  add_path(host-vendor myriad_tests host-vendor host "~[gpu]~[large]")
endif()
add_path(emulated-forward myriad_emulated_tests emulated-forward emulated "")
# The other order is there to expose a missing barrier, and the remaining tests reach every one.
add_path(emulated-backward myriad_emulated_tests emulated-backward emulated "~[accuracy]~[sizes]~[routes]")
add_run(emulated-small-card myriad_emulated_tests emulated-small emulated "[context]* - float,[storage]* - float,[cholesky][kernels]* - double,*getri in any storage - double")
foreach(path gpu-automatic gpu-native gpu-vendor)
  add_path(${path} myriad_tests ${path} gpu "~[large]")
endforeach()
foreach(path gpu-automatic gpu-vendor)
  add_run(${path}.large myriad_tests ${path} large "[large]")
  set_tests_properties(${path}.large PROPERTIES RESOURCE_LOCK gpu_memory)
endforeach()

if(MYRIAD_HOST_SANITIZERS)
  add_executable(myriad_sanitized_tests ${suite} ${PROJECT_SOURCE_DIR}/library/host_jobs.cpp)
  target_compile_options(myriad_sanitized_tests PRIVATE -Og -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_precompile_headers(myriad_sanitized_tests PRIVATE support/checks.hpp)
  target_link_options(myriad_sanitized_tests PRIVATE -fsanitize=address,undefined)
  target_link_libraries(myriad_sanitized_tests PRIVATE myriad_test_support myriad_emulator)
  add_path(host-sanitized myriad_sanitized_tests host-sanitized host "")
endif()

include(on_the_library.cmake)

list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
foreach(how find_package FetchContent add_subdirectory nvcc headers)
  add_test(NAME packaging.${how} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check ${how}
                                         ${CMAKE_CURRENT_BINARY_DIR}/packaging/${how})
  set_tests_properties(packaging.${how} PROPERTIES LABELS packaging ENVIRONMENT
    "CUDACXX=${CMAKE_CUDA_COMPILER};CXX=${CMAKE_CXX_COMPILER};CUDA_INCLUDE=${cuda_include}")
endforeach()
set_tests_properties(packaging.headers PROPERTIES COST 1000) # the longest, so it starts first

set(mistakes ${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile/mistakes.cpp)
set(compile ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -Werror=unused-result -I${PROJECT_SOURCE_DIR}/include
            -isystem ${cuda_include} ${mistakes})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mistakes})
add_test(NAME must_not_compile.control COMMAND ${compile})
file(STRINGS ${mistakes} lines REGEX "if defined")
foreach(line ${lines})
  string(REGEX MATCH "\\(([A-Z_]+)\\) +// (.*)" matched ${line})
  add_test(NAME must_not_compile.${CMAKE_MATCH_1} COMMAND ${compile} -D${CMAKE_MATCH_1})
  set_tests_properties(must_not_compile.${CMAKE_MATCH_1} PROPERTIES
                       PASS_REGULAR_EXPRESSION "error[^\n]*(${CMAKE_MATCH_2})")
endforeach()

add_test(NAME docs.snippets COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P
                                    ${CMAKE_CURRENT_SOURCE_DIR}/check_snippets.cmake)
