# cmake -DPROGRAM=tenon -DOUTPUT=tenon.1 -P man_page.cmake: fills tenon.1.in with its help.
# That text has semicolons and brackets, so it is never treated as a list.
cmake_minimum_required(VERSION 3.20)

# Sets `result` to what the program prints for the remaining arguments, as plain text for roff.
function(ask result)
  execute_process(COMMAND ${PROGRAM} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "\n." "\n\\&." text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Leaves the groups of `pattern` in CMAKE_MATCH_n.
macro(take_apart text pattern)
  if(NOT ${text} MATCHES "${pattern}")
    message(FATAL_ERROR "The program's help no longer has the form that is expected:\n${${text}}")
  endif()
endmacro()

function(describe_command name result)
  ask(help ${name} --help)
  take_apart(help "^usage: tenon [^ ]+ ([^\n]*)\n\n(.*\n)\noptions:(\n.*)$")
  set(usage "${CMAKE_MATCH_1}")
  set(body "${CMAKE_MATCH_2}")
  string(REGEX MATCHALL "\n  [^ ]* +\\\\-\\\\-[^ ]+" options "${CMAKE_MATCH_3}")
  list(TRANSFORM options REPLACE ".* (.+)" "\\\\fB\\\\%\\1\\\\fR")
  list(JOIN options ", " options)
  string(REGEX REPLACE "\n((  [^\n]*\n)+)" "\n.EX\n\\1.EE\n" body "${body}")
  string(REPLACE "\n\n" "\n.PP\n" body "${body}")
  set(${result} ".SS ${name}\n.B tenon ${name}\n${usage}\n.PP\n${body}.PP\nOptions: ${options}.\n"
      PARENT_SCOPE)
endfunction()

ask(version --version)
string(STRIP "${version}" version)
ask(overview --help)
take_apart(overview "\ncommands:(\n.*)\n\noptions[^\n]*(\n.*)\n\n")
set(summaries "${CMAKE_MATCH_1}")
string(REGEX REPLACE "\n +(([^ \n]+ )+) +" "\n.TP\n.B \\1\n" options "${CMAKE_MATCH_2}")
string(REPLACE " \n" "\n" options "${options}")

string(REGEX MATCHALL "\n  [^ ]+" names "${summaries}")
list(TRANSFORM names STRIP)
set(commands)
foreach(name IN LISTS names)
  describe_command(${name} section)
  string(APPEND commands "${section}")
endforeach()
string(REGEX REPLACE "\n  ([^ ]+) +" "\n.TP\n.B \\1\n" summaries "${summaries}")

foreach(part IN ITEMS summaries options commands)
  string(STRIP "${${part}}" ${part})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/tenon.1.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
