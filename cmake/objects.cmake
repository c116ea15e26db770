# Compiles the library's sources. Lists the results in `objects`, and what they need in `dependencies`.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
tenon_drop_unbuilt_sources(sources)
set(simd_sources ${sources})
list(FILTER simd_sources INCLUDE REGEX "\\.simd\\.c$")
list(FILTER sources EXCLUDE REGEX "\\.simd\\.c$|/src/(base|lang|emit|dist)/[^/]*$")
tenon_compile_per_isa(tenon objects ${simd_sources} ${generated_simd_sources})

# LAPACKE's few wrappers are linked in, and hidden. Its shared library would also load whichever
# liblapack.so.3 the host finds first, which in a conda environment is all of MKL.
find_library(LAPACKE_LIBRARY NAMES liblapacke.a lapacke REQUIRED)
set(dependencies OpenMP::OpenMP_C ${LAPACKE_LIBRARY} PkgConfig::OPENBLAS PkgConfig::SLEEF
                 PkgConfig::JANSSON tenon_internal)
if(TENON_ZIP)
  pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
  list(APPEND dependencies PkgConfig::LIBZIP)
endif()
add_library(tenon_objects OBJECT ${sources} ${generated_sources})
if(TENON_ONEDNN)
  find_path(ONEDNN_INCLUDE_DIR dnnl.h REQUIRED)
  find_library(ONEDNN_LIBRARY dnnl REQUIRED)
  target_include_directories(tenon_objects SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
  target_compile_definitions(tenon_objects PRIVATE TNI_HAVE_ONEDNN)
  list(APPEND dependencies ${ONEDNN_LIBRARY})
endif()
if(TENON_IMAGES)
  pkg_check_modules(IMAGES REQUIRED libturbojpeg>=2.1 libpng)
  set_source_files_properties(
    src/cpu/kernels/images/libraries.c PROPERTIES COMPILE_DEFINITIONS TNI_HAVE_IMAGE_LIBRARIES
                                                  INCLUDE_DIRECTORIES "${IMAGES_INCLUDE_DIRS}")
  list(APPEND dependencies ${IMAGES_LINK_LIBRARIES})
endif()
# The path of a call is many short functions, which should reach each other directly.
set(call_sources ${sources})
list(FILTER call_sources INCLUDE REGEX "/src/(tensor|shape|graph|dispatch|autograd)/[^/]*$")
set_property(SOURCE ${call_sources} APPEND PROPERTY COMPILE_OPTIONS
             -fno-plt -fno-semantic-interposition)
target_link_libraries(tenon_objects PRIVATE ${dependencies})
add_dependencies(tenon_objects tenon_table)
list(APPEND objects $<TARGET_OBJECTS:tenon_objects> $<TARGET_OBJECTS:tenon_front_end>)
