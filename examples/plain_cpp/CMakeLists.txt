cmake_minimum_required(VERSION 4.4)
project(myriad_without_nvcc LANGUAGES CXX)

find_package(myriad REQUIRED COMPONENTS library)
add_executable(without_nvcc without_nvcc.cpp)
target_link_libraries(without_nvcc PRIVATE myriad::compiled)

enable_testing()
add_test(NAME without_nvcc COMMAND without_nvcc)
