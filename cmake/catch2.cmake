# Provides Catch2::Catch2, version 2 or 3: the installed one, else the distribution's package unpacked into the build
# tree (which needs no root, and no network beyond the package mirror), else the upstream release.
set(unpacked ${PROJECT_BINARY_DIR}/catch2)
find_package(Catch2 QUIET CONFIG PATHS ${unpacked}/usr)

find_program(APT_GET apt-get)
if(NOT Catch2_FOUND AND APT_GET)
  message(STATUS "Fetching Catch2 from the distribution's package mirror")
  file(MAKE_DIRECTORY ${unpacked}/lists/partial)
  execute_process(
    COMMAND sh -c [[
      apt() { apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" "$@"; }
      apt update
      apt download libcatch2-dev || apt download catch2 && dpkg -x ./*catch2*.deb .]]
    WORKING_DIRECTORY ${unpacked} OUTPUT_QUIET ERROR_QUIET)
  find_package(Catch2 QUIET CONFIG PATHS ${unpacked}/usr)
endif()

if(NOT Catch2_FOUND)
  include(FetchContent)
  FetchContent_Declare(Catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git GIT_TAG v3.16.0 GIT_SHALLOW ON)
  FetchContent_MakeAvailable(Catch2)
endif()
