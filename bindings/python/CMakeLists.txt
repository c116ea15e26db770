# The Python package. A plain build leaves it importable from ${PROJECT_BINARY_DIR}/python.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package_dir "${PROJECT_BINARY_DIR}/python/tenon")

file(GLOB extension_sources CONFIGURE_DEPENDS src/*.c)
add_library(tenon_python MODULE ${extension_sources})
target_compile_definitions(tenon_python PRIVATE Py_LIMITED_API=0x030b0000)
if(TENON_DIALECT_MXNET)
  set_property(SOURCE src/mxnet.c APPEND PROPERTY COMPILE_DEFINITIONS TNPY_HAVE_MXNET)
endif()
target_compile_options(tenon_python PRIVATE -fno-plt)
target_link_libraries(tenon_python PRIVATE tenon Python::Module)
set_target_properties(tenon_python PROPERTIES
  PREFIX ""
  OUTPUT_NAME _core
  SUFFIX .abi3.so
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${package_dir}"
  INSTALL_RPATH "$ORIGIN")

file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tenon"
  tenon/*.py tenon/*.pyi tenon/py.typed)
foreach(file IN LISTS package_files)
  configure_file("tenon/${file}" "${package_dir}/${file}" COPYONLY)
endforeach()

# The stubs of the table's operators join the hand-written files.
tenon_generate_binding(python "${package_dir}")
add_dependencies(tenon_python tenon_python_sources)

# A wheel holds the library beside the extension, under its soname since wheels have no links.
if(SKBUILD)
  set_property(TARGET tenon PROPERTY VERSION)
  install(TARGETS tenon tenon_python LIBRARY DESTINATION tenon COMPONENT python NAMELINK_SKIP)
  install(DIRECTORY "${package_dir}/" DESTINATION tenon COMPONENT python
    FILES_MATCHING PATTERN "*.pyi" PATTERN __pycache__ EXCLUDE)
endif()
