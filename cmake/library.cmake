# The shared and the static library, which others know as tenon::tenon and tenon::static.
set(public_headers "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>")

add_library(tenon SHARED ${objects})
target_link_libraries(tenon PRIVATE ${dependencies})
target_include_directories(tenon INTERFACE "${public_headers}")
target_link_options(tenon PRIVATE -Wl,--gc-sections -Wl,-Bsymbolic-functions -Wl,--exclude-libs,ALL)
# The table's entries are mostly pointers, each of which would take a relocation of 24 bytes.
include(CheckLinkerFlag)
check_linker_flag(C -Wl,--fatal-warnings,-z,pack-relative-relocs TENON_PACKS_RELOCATIONS)
if(TENON_PACKS_RELOCATIONS)
  target_link_options(tenon PRIVATE -Wl,-z,pack-relative-relocs)
endif()
# The run path stays wherever the library goes. Without it, Debian would load whichever OpenBLAS it
# prefers, which may have a pool of threads of its own.
set_target_properties(tenon PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
add_library(tenon::tenon ALIAS tenon)

# Through this target, tests and tools also see the internal headers.
add_library(tenon_static STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(tenon_static PUBLIC "$<BUILD_INTERFACE:${dependencies}>")
set_target_properties(tenon_static PROPERTIES OUTPUT_NAME tenon)

add_library(tenon_static_public INTERFACE)
target_include_directories(tenon_static_public INTERFACE "${public_headers}")
target_link_libraries(tenon_static_public INTERFACE $<LINK_ONLY:tenon_static>)
target_link_options(tenon_static_public INTERFACE LINKER:--gc-sections)
add_library(tenon::static ALIAS tenon_static_public)
