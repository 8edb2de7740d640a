include(${CMAKE_CURRENT_LIST_DIR}/myriad-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/myriad-targets.cmake)
