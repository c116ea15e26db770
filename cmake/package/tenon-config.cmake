# find_package(tenon [COMPONENTS mpi]) gives the targets tenon::tenon, tenon::static and, if it is
# installed, tenon::mpi; and the function tenon_add_operators.
include("${CMAKE_CURRENT_LIST_DIR}/tenon-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tenon-mpi-targets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/operators.cmake")

# The name may have been written as tenon or as Tenon.
set(_tenon "${CMAKE_FIND_PACKAGE_NAME}")
foreach(_tenon_part IN LISTS ${_tenon}_FIND_COMPONENTS)
  if(TARGET tenon::${_tenon_part})
    set(${_tenon}_${_tenon_part}_FOUND TRUE)
  elseif(${_tenon}_FIND_REQUIRED_${_tenon_part})
    set(${_tenon}_FOUND FALSE)
    set(${_tenon}_NOT_FOUND_MESSAGE "This Tenon has no component '${_tenon_part}'.")
  endif()
endforeach()
unset(_tenon)
