# Adds Tenon by FetchContent, and fails if that changes a setting of this project.
include(FetchContent)
find_package(Git REQUIRED)

# Names that a project may well have, and an option that must not reach Tenon's kernels.
foreach(name IN ITEMS bench cli examples fashion_mnist gen lint math mpi static)
  add_custom_target(${name})
endforeach()
add_compile_options(-ffinite-math-only)

function(read_settings result)
  set(settings)
  foreach(name IN ITEMS CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_C_FLAGS_RELEASE CMAKE_C_STANDARD
                        CMAKE_EXE_LINKER_FLAGS CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_LIBDIR
                        CMAKE_POSITION_INDEPENDENT_CODE CMAKE_PROJECT_VERSION BUILD_SHARED_LIBS
                        BUILD_TESTING MPI_FOUND)
    string(APPEND settings "${name}=${${name}}\n")
  endforeach()
  get_directory_property(options COMPILE_OPTIONS)
  set(${result} "${settings}${options}" PARENT_SCOPE)
endfunction()

read_settings(before)
# The folders are laid out as in a checkout, for the compiler cache.
FetchContent_Declare(tenon GIT_REPOSITORY ${REPOSITORY} GIT_TAG main
                     SOURCE_DIR ${CMAKE_BINARY_DIR}/tenon
                     BINARY_DIR ${CMAKE_BINARY_DIR}/tenon/build
                     PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
FetchContent_MakeAvailable(tenon)
read_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "Tenon changed these settings:\n${before}\nto these:\n${after}")
endif()
