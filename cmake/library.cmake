# The shared library `tenon`, and `tenon_static`, in which tests can also reach internal functions.
add_library(tenon SHARED ${objects})
target_link_libraries(tenon PRIVATE ${dependencies})
target_include_directories(tenon INTERFACE include ${PROJECT_BINARY_DIR}/include)
target_link_options(tenon PRIVATE -Wl,--gc-sections -Wl,-Bsymbolic-functions -Wl,--exclude-libs,ALL)
# The table's entries are mostly pointers, each of which would take a relocation of 24 bytes.
include(CheckLinkerFlag)
check_linker_flag(C -Wl,--fatal-warnings,-z,pack-relative-relocs TENON_PACKS_RELOCATIONS)
if(TENON_PACKS_RELOCATIONS)
  target_link_options(tenon PRIVATE -Wl,-z,pack-relative-relocs)
endif()
set_target_properties(tenon PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_library(tenon_static STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(tenon_static PUBLIC ${dependencies})
