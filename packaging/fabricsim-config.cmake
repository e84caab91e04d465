# find_package(fabricsim) gives the target fabricsim::fabricsim, which brings SimGrid with it.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)
include(${CMAKE_CURRENT_LIST_DIR}/fabricsim-targets.cmake)
