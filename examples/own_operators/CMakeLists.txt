# A project with operators of its own. It builds by itself: cmake -S . -B build
cmake_minimum_required(VERSION 3.20)
project(own_operators LANGUAGES C)

if(NOT TARGET tenon::tenon)
  add_subdirectory(../.. tenon EXCLUDE_FROM_ALL) # wherever Tenon is; FetchContent serves too
endif()

tenon_add_operators(my_ops PREFIX my FILES my.ops)

add_executable(own_operators main.c)
target_link_libraries(own_operators PRIVATE my_ops)
