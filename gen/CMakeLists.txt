# The front end, its emitters and the base that they stand on are part of the library too.
file(GLOB front_end CONFIGURE_DEPENDS ../src/base/*.c ../src/lang/*.c ../src/emit/*.c)
add_library(tenon_front_end OBJECT ${front_end})
target_link_libraries(tenon_front_end PUBLIC tenon_internal PkgConfig::JANSSON)

file(GLOB emitters CONFIGURE_DEPENDS *.c)
add_executable(tenon-gen ${emitters})
target_link_libraries(tenon-gen PRIVATE tenon_front_end)
