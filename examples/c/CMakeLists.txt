cmake_minimum_required(VERSION 4.4)
project(myriad_from_c LANGUAGES C)
set(CMAKE_C_STANDARD 23)

find_package(myriad REQUIRED COMPONENTS library)
add_executable(solve solve.c)
target_link_libraries(solve PRIVATE myriad::c m)

enable_testing()
add_test(NAME solve COMMAND solve)
