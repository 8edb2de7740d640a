cmake_minimum_required(VERSION 3.24)
project(myriad VERSION 0.1.0 DESCRIPTION "Batched dense linear algebra for CUDA" LANGUAGES CXX)

option(MYRIAD_BUILD_TESTS "Build myriad's tests" ${PROJECT_IS_TOP_LEVEL})
option(MYRIAD_BUILD_EXAMPLES "Build myriad's examples" ${PROJECT_IS_TOP_LEVEL})
option(MYRIAD_BUILD_BENCHMARKS "Build myriad's benchmark" ${PROJECT_IS_TOP_LEVEL})

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(myriad INTERFACE)
add_library(myriad::myriad ALIAS myriad)
target_include_directories(myriad INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
include(cmake/myriad-dependencies.cmake)
target_link_libraries(myriad INTERFACE myriad::dependencies)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/myriad)
write_basic_package_version_file(myriad-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(DIRECTORY include/myriad TYPE INCLUDE)
install(TARGETS myriad EXPORT myriad-targets)
install(EXPORT myriad-targets NAMESPACE myriad:: DESTINATION ${package_dir})
install(FILES cmake/myriad-config.cmake cmake/myriad-dependencies.cmake
              ${PROJECT_BINARY_DIR}/myriad-config-version.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

if(MYRIAD_BUILD_TESTS OR MYRIAD_BUILD_EXAMPLES OR MYRIAD_BUILD_BENCHMARKS)
  include(cmake/development.cmake)
endif()
if(MYRIAD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MYRIAD_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(MYRIAD_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
