# For a build inside another project, by add_subdirectory or FetchContent. The variables and
# properties that change here belong to Tenon's folder alone.

# project() lends its version to a parent that has none.
if(parent_version STREQUAL "")
  foreach(part IN ITEMS "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()

# The build type is the parent's to choose, but having none is no wish for slow kernels.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(PREPEND CMAKE_C_FLAGS "-O2 ")
endif()

# Fast math would change results, so the parent's does not reach the library.
set(inexact fast-math unsafe-math-optimizations finite-math-only associative-math reciprocal-math
            no-signed-zeros cx-limited-range)
list(JOIN inexact | inexact)
get_directory_property(inherited_options COMPILE_OPTIONS)
set(configurations ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
list(TRANSFORM configurations TOUPPER)
list(TRANSFORM configurations PREPEND CMAKE_C_FLAGS_)
foreach(flags IN ITEMS inherited_options CMAKE_C_FLAGS ${configurations})
  string(REGEX REPLACE "-f(${inexact})" "" ${flags} "${${flags}}")
  string(REPLACE -Ofast -O3 ${flags} "${${flags}}")
endforeach()
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited_options}")
