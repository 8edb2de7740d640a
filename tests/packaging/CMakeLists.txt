# A user's project. HOW says where it gets myriad from, and FROM is the path or URL.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CUDA)

if(HOW STREQUAL find_package)
  find_package(myriad 0.1 REQUIRED PATHS ${FROM})
elseif(HOW STREQUAL FetchContent)
  include(FetchContent)
  FetchContent_Declare(myriad GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(myriad)
else()
  add_subdirectory(${FROM} myriad)
endif()

if(MYRIAD_BUILD_TESTS OR MYRIAD_BUILD_EXAMPLES OR MYRIAD_BUILD_BENCHMARKS)
  message(FATAL_ERROR "A subproject must build none of its own programs")
endif()

add_executable(consumer main.cu second.cu)
target_link_libraries(consumer PRIVATE myriad::myriad)
