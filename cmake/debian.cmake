# `cpack` makes the Debian package tenon and, apart so that only its users need MPI, tenon-mpi.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Tenon project" CACHE STRING "The maintainer of the Debian packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tensor operators and gradients with PyTorch's results")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${templates}/compress_man_page.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR})
set(CPACK_COMPONENTS_ALL)

# Makes `package` of the remaining arguments, which are components. Its own variables are
# CPACK_DEBIAN_GROUP_*.
macro(tenon_debian_package group package library)
  set(control ${package_files}/${package})
  file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
  file(WRITE ${control}/shlibs "${library} 0 ${package} (>= ${PROJECT_VERSION})\n")
  set(CPACK_DEBIAN_${group}_PACKAGE_NAME ${package})
  set(CPACK_DEBIAN_${group}_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/shlibs)
  set(CPACK_DEBIAN_${group}_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  foreach(component IN ITEMS ${ARGN})
    list(APPEND CPACK_COMPONENTS_ALL ${component})
    string(TOUPPER ${component} component)
    set(CPACK_COMPONENT_${component}_GROUP ${group})
  endforeach()
endmacro()

# Part of LAPACKE is inside the library, so its notice goes along.
install(FILES /usr/share/doc/liblapacke-dev/copyright TYPE DOC RENAME copyright.lapacke
        COMPONENT tenon_notices EXCLUDE_FROM_ALL OPTIONAL)

tenon_debian_package(MAIN tenon libtenon tenon_runtime tenon_development tenon_program
                     tenon_documentation tenon_notices)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
    "The shared and static C libraries, their headers and manual, and the tenon\nprogram.")
# What dpkg-shlibdeps cannot see: only this OpenBLAS shares the library's threads, and an older
# glibc cannot read packed relocations.
set(required)
if(OPENBLAS_LINK_LIBRARIES MATCHES "/openblas-openmp/")
  list(APPEND required libopenblas0-openmp)
endif()
if(TENON_PACKS_RELOCATIONS)
  list(APPEND required "libc6 (>= 2.36)")
endif()
list(JOIN required ", " CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS)
# For linking statically, and for tenon_add_operators.
set(suggested libjansson-dev liblapacke-dev libopenblas-openmp-dev libsleef-dev libzip-dev)
if(TENON_ONEDNN)
  list(APPEND suggested libdnnl-dev)
endif()
if(TENON_IMAGES)
  list(APPEND suggested libpng-dev libturbojpeg0-dev)
endif()
list(JOIN suggested ", " CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS)

if(TENON_MPI)
  tenon_debian_package(MPI tenon-mpi libtenon_mpi tenon_mpi)
  set(CPACK_DEBIAN_MPI_DESCRIPTION "The library for data-parallel training on Open MPI.")
  set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "tenon (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)
endif()

include(CPack)
