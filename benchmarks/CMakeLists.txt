add_executable(myriad_benchmark main.cpp card.cu ${PROJECT_SOURCE_DIR}/tests/support/reference.cpp)
target_link_libraries(myriad_benchmark PRIVATE myriad_kernels)
