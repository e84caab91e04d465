cmake_minimum_required(VERSION 3.20)
project(fabricsim VERSION 0.1.0 LANGUAGES CXX)

option(FABRICSIM_TESTS "Build the tests, which need Catch2" ON)
option(FABRICSIM_SANITIZE "Check addresses and undefined behaviour at run time" OFF)
option(FABRICSIM_FUZZ "Build libFuzzer targets, which needs clang; implies FABRICSIM_SANITIZE" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# One translation unit a layer: the libraries' headers are parsed once, and the packet path is inlined across files.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Fused multiply-adds would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-restrict) # GCC 12 sees overlaps in std::string concatenation (its bug 105329).
endif()

if(FABRICSIM_SANITIZE OR FABRICSIM_FUZZ)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FABRICSIM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)
find_package(Boost REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)

# layer(NAME LAYERS_AND_LIBRARIES_THAT_IT_USES...) builds sim/NAME.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS sim/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC sim)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

layer(core fmt::fmt)
layer(topology core Boost::headers)
layer(transport core)
layer(fabric topology transport)
layer(workload topology)
layer(flow fabric workload)
layer(engine flow PkgConfig::SimGrid)
layer(scenario engine yaml-cpp)
layer(study scenario cereal::cereal nlohmann_json::nlohmann_json)
layer(cli study)

target_compile_definitions(scenario PUBLIC FABRICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(study PUBLIC FABRICSIM_VERSION="${PROJECT_VERSION}")

add_executable(fabricsim sim/cli/main.cpp)
target_link_libraries(fabricsim PRIVATE cli CLI11::CLI11)

if(FABRICSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FABRICSIM_TESTS OR FABRICSIM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
