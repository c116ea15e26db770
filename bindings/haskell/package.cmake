# Lays out the cabal package in `package`, from the hand-written files beside this script and those
# in `generated`. A file that has not changed is left alone, so that GHC does not compile it again.
file(GLOB_RECURSE written RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.hs
     ${CMAKE_CURRENT_LIST_DIR}/*.c)
foreach(file IN LISTS written)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${file} ${package}/${file} COPYONLY)
endforeach()

set(files ${written})
file(STRINGS ${generated}/modules.txt modules)
foreach(module IN LISTS modules)
  string(REPLACE . / path ${module})
  configure_file(${generated}/${module}.hs ${package}/src/${path}.hs COPYONLY)
  list(APPEND files src/${path}.hs)
endforeach()

# What an earlier configuration left, such as a dialect that has been turned off.
file(GLOB_RECURSE stale RELATIVE ${package} ${package}/src/*)
list(REMOVE_ITEM stale ${files})
foreach(file IN LISTS stale)
  file(REMOVE ${package}/${file})
endforeach()

list(FILTER files INCLUDE REGEX "\\.hs$")
list(TRANSFORM files REPLACE "^src/(.*)\\.hs$" "\\1")
list(TRANSFORM files REPLACE / .)
list(SORT files)
set(internal ${files})
list(FILTER internal INCLUDE REGEX "^Tenon\\.Internal\\.")
list(REMOVE_ITEM files ${internal})
list(JOIN files "\n    " exposed)
list(JOIN internal "\n    " internal)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tenon.cabal.in ${package}/tenon.cabal @ONLY)
