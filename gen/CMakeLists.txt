# The front end, its emitters and the base that they stand on are part of the library too.
file(GLOB front_end CONFIGURE_DEPENDS ../src/base/*.c ../src/lang/*.c ../src/emit/*.c)
add_library(tenon_front_end OBJECT ${front_end})
target_link_libraries(tenon_front_end PUBLIC tenon_internal PkgConfig::JANSSON)

# What both generators have: files, and the typed C interface.
set(shared c_interface.c c_text.c c_types.c emit_c_api.c files.c words.c)
add_library(tenon_gen_shared OBJECT ${shared})
target_link_libraries(tenon_gen_shared PUBLIC tenon_internal)

file(GLOB emitters CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.c python/*.c typescript/*.c haskell/*.c)
list(REMOVE_ITEM emitters ${shared})
add_executable(tenon-gen ${emitters})
target_include_directories(tenon-gen PRIVATE .)
target_link_libraries(tenon-gen PRIVATE tenon_gen_shared tenon_front_end)

# A user's text is compiled against the built-in entries, so this one holds the library.
file(GLOB module_emitters CONFIGURE_DEPENDS aot/*.c)
add_executable(tenon-aot EXCLUDE_FROM_ALL ${module_emitters})
target_link_libraries(tenon-aot PRIVATE tenon_gen_shared tenon_static)
