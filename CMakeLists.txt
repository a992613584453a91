cmake_minimum_required(VERSION 4.4)
project(clcnn VERSION 0.1.0 LANGUAGES CXX)

option(CLCNN_TESTS "Build the tests" ON)
option(CLCNN_FUZZ "Build the fuzzer, with clang" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "clcnn needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name another: CXX=g++-16 cmake --fresh -B build")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and scanning would undo a unity build
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The host does little arithmetic, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)

include(cmake/unity.cmake)

find_package(OpenCL REQUIRED)
find_library(CLFFT_LIBRARY clFFT REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_library(NETTLE_LIBRARY nettle REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)

foreach(folder kernels resources)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set(output ${PROJECT_BINARY_DIR}/generated/${folder}.inc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/${folder} -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} cmake/embed.cmake
    VERBATIM)
  list(APPEND embedded ${output})
endforeach()
add_custom_target(clcnn_embedded_kernels DEPENDS ${embedded})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/ranks/mpi/")
add_library(clcnn_core STATIC ${core_sources} ${embedded})
unite_by_folder(clcnn_core)
add_dependencies(clcnn_core clcnn_embedded_kernels)
target_include_directories(clcnn_core PUBLIC src PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(clcnn_core PUBLIC nlohmann_json::nlohmann_json fmt::fmt
                      PRIVATE OpenCL::OpenCL ${CLFFT_LIBRARY} ${CSV_LIBRARY} ${XXHASH_LIBRARY} ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS}
                              ${STB_LIBRARY} ${EXIF_LIBRARY} CURL::libcurl LibArchive::LibArchive ${NETTLE_LIBRARY} onnx_proto)

file(GLOB app_sources CONFIGURE_DEPENDS app/*.cpp)
add_executable(clcnn ${app_sources})
unite_by_folder(clcnn)
target_link_libraries(clcnn PRIVATE clcnn_core CLI11::CLI11)
target_compile_definitions(clcnn PRIVATE CLCNN_VERSION="${PROJECT_VERSION}")
# Parsing the arguments takes no time, and optimising the parser would double its build.
set_source_files_properties(app/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_library(clcnn-mpi MODULE src/ranks/mpi/module.cpp)
  set_target_properties(clcnn-mpi PROPERTIES PREFIX "")
  target_include_directories(clcnn-mpi PRIVATE src)
  target_link_libraries(clcnn-mpi PRIVATE MPI::MPI_CXX)
  add_dependencies(clcnn clcnn-mpi)
endif()

include(cmake/install.cmake)

if(CLCNN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CLCNN_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
