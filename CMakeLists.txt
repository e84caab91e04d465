cmake_minimum_required(VERSION 3.20)
project(fabricsim VERSION 0.2.0 DESCRIPTION "A simulator of AI-cluster networks" LANGUAGES CXX)

option(FABRICSIM_TESTS "Build the tests, which need Catch2" ON)
set(FABRICSIM_SANITIZE "" CACHE STRING "Checks at run time: address (with undefined behaviour) or thread")
option(FABRICSIM_FUZZ "Build libFuzzer targets, which needs clang; implies the address checks" OFF)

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

# The layers also go into the shared library. With their symbols hidden, that costs the program no speed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# Fused multiply-adds would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-restrict) # GCC 12 sees overlaps in std::string concatenation (its bug 105329).
endif()

if(FABRICSIM_SANITIZE STREQUAL thread)
  add_compile_options(-O1 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(FABRICSIM_SANITIZE OR FABRICSIM_FUZZ)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FABRICSIM_SANITIZE)
  add_compile_definitions(FABRICSIM_SANITIZED)
endif()
if(FABRICSIM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)
find_package(Boost REQUIRED CONFIG)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_library(LIBCSV csv REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # Before 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# layer(NAME LAYERS_AND_LIBRARIES_THAT_IT_USES...) builds sim/NAME.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS sim/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /main.cpp$)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC sim)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

layer(core Boost::headers fmt::fmt Threads::Threads ${LIBCSV})
layer(topology core Boost::headers)
layer(transport core)
layer(fabric topology transport)
layer(workload topology)
layer(flow fabric workload)
if(NOT FABRICSIM_SANITIZE AND NOT FABRICSIM_FUZZ)
  foreach(name transport fabric flow)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O3>)
  endforeach()
endif()
layer(experiment flow)
layer(engine experiment PkgConfig::SimGrid)
layer(scenario experiment yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})
layer(import scenario)
layer(study scenario engine Boost::headers cereal::cereal nlohmann_json::nlohmann_json)
layer(cli study import)
layer(main cli CLI11::CLI11)

include(GNUInstallDirs)
file(RELATIVE_PATH bundle_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/fabricsim)
target_compile_definitions(scenario PRIVATE FABRICSIM_INSTALLED_BUNDLE="${bundle_from_program}"
                           PUBLIC FABRICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(study PUBLIC FABRICSIM_VERSION="${PROJECT_VERSION}")

add_executable(fabricsim sim/main/main.cpp)
target_link_libraries(fabricsim PRIVATE main)

# For S4U programs.
add_library(library SHARED sim/library/load_platform.cpp)
set_target_properties(library PROPERTIES OUTPUT_NAME fabricsim EXPORT_NAME fabricsim SOVERSION 0)
target_include_directories(library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(library PRIVATE main PUBLIC PkgConfig::SimGrid)
target_compile_features(library INTERFACE cxx_std_17)

include(packaging/install.cmake)

if(FABRICSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FABRICSIM_TESTS OR FABRICSIM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
