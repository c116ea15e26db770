# What `cmake --install` puts where. Installed files find each other by relative paths, so the
# prefix may be chosen late, or moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/link_flags.cmake)

set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(package_files ${PROJECT_BINARY_DIR}/package_files)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
set(private_folder ${CMAKE_INSTALL_LIBDIR}/tenon)

# Builds all that is installed, and no example or test.
add_custom_target(tenon_installable ALL)
add_dependencies(tenon_installable tenon tenon_static tenon_math tenon-aot)

# Installs package/NAME.pc.in, which may use the folders below.
function(tenon_install_pkg_config name component)
  file(RELATIVE_PATH prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX}/)
  string(REGEX REPLACE "/$" "" prefix ${prefix})
  # An absolute folder replaces the prefix.
  set(start "\${prefix}")
  cmake_path(APPEND start ${CMAKE_INSTALL_LIBDIR} OUTPUT_VARIABLE libdir)
  cmake_path(APPEND start ${CMAKE_INSTALL_INCLUDEDIR} OUTPUT_VARIABLE includedir)
  configure_file(${templates}/${name}.pc.in ${package_files}/${name}.pc @ONLY)
  install(FILES ${package_files}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT ${component})
endfunction()

# Installs the remaining arguments, which are relative to src/, with all that they include.
function(tenon_install_internal_headers destination)
  set(waiting ${ARGN})
  set(done)
  while(waiting)
    list(POP_FRONT waiting header)
    list(APPEND done ${header})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES src/${header} DESTINATION ${destination}/${folder} COMPONENT tenon_development)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${header})
    file(STRINGS src/${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND waiting ${included})
    list(REMOVE_ITEM waiting ${done})
  endwhile()
endfunction()

# The libraries and their headers.
tenon_link_flags(static_flags ${dependencies})
target_link_libraries(tenon_static INTERFACE "$<INSTALL_INTERFACE:${static_flags}>")
target_link_options(tenon_static INTERFACE $<INSTALL_INTERFACE:LINKER:--gc-sections>)
set_target_properties(tenon_static PROPERTIES EXPORT_NAME static)
install(TARGETS tenon tenon_static EXPORT tenon-targets
        LIBRARY COMPONENT tenon_runtime NAMELINK_COMPONENT tenon_development
        ARCHIVE COMPONENT tenon_development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenon ${PROJECT_BINARY_DIR}/include/tenon TYPE INCLUDE
        COMPONENT tenon_development FILES_MATCHING PATTERN *.h)
list(JOIN static_flags " " static_flags)
tenon_install_pkg_config(tenon tenon_development)

# What tenon_add_operators runs, and compiles its loops with.
tenon_link_flags(sleef_flags PkgConfig::SLEEF)
target_link_libraries(tenon_math INTERFACE "$<INSTALL_INTERFACE:${sleef_flags}>")
list(TRANSFORM tenon_isas PREPEND TENON_FLAGS_ OUTPUT_VARIABLE isa_properties)
set_target_properties(tenon_math PROPERTIES EXPORT_NAME math
                      EXPORT_PROPERTIES "TENON_ISAS;${isa_properties}")
set_target_properties(tenon-aot PROPERTIES EXPORT_NAME aot INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tenon_math tenon-aot EXPORT tenon-targets
        ARCHIVE DESTINATION ${private_folder} COMPONENT tenon_development
        RUNTIME DESTINATION ${private_folder} COMPONENT tenon_development
        INCLUDES DESTINATION ${private_folder}/include)
file(GLOB math_headers RELATIVE ${PROJECT_SOURCE_DIR}/src src/cpu/math/*.h src/cpu/math/*.inc)
tenon_install_internal_headers(${private_folder}/include ${math_headers} cpu/loops.h cpu/fold.inc
                               cpu/scan.inc)

# For find_package.
write_basic_package_version_file(${package_files}/tenon-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT tenon-targets NAMESPACE tenon:: DESTINATION ${config_folder}
        COMPONENT tenon_development)
install(FILES ${templates}/tenon-config.cmake ${package_files}/tenon-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/operators.cmake
        DESTINATION ${config_folder} COMPONENT tenon_development)

if(TENON_MPI)
  add_dependencies(tenon_installable tenon_mpi)
  set_target_properties(tenon_mpi PROPERTIES EXPORT_NAME mpi)
  install(TARGETS tenon_mpi EXPORT tenon-mpi-targets LIBRARY COMPONENT tenon_mpi)
  install(EXPORT tenon-mpi-targets NAMESPACE tenon:: DESTINATION ${config_folder}
          COMPONENT tenon_mpi)
  tenon_install_pkg_config(tenon-mpi tenon_mpi)
endif()

if(standalone)
  add_dependencies(tenon_installable tenon_cli tenon_man_page)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET tenon_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
  set_target_properties(tenon_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tenon_cli RUNTIME COMPONENT tenon_program)
  install(FILES ${PROJECT_BINARY_DIR}/tenon.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT tenon_program)
  install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/manual COMPONENT tenon_documentation)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/reference TYPE DOC COMPONENT tenon_documentation)
endif()
