# Writes OUTPUT, a C file that defines each public symbol of LIBRARY as a placeholder. Data keeps
# its size, because a program may hold a copy of it.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
# ACL's calls, and what belongs to namespace ge. Weak functions are inline, and clients have them.
string(REGEX MATCHALL "\n(acl|_Z(T[ISV])?NK?[RO]?2ge)[^ \n]* [TBDRV] [0-9a-f]+ [0-9a-f]+" symbols
  "\n${symbols}")

foreach(symbol IN LISTS symbols)
  string(REGEX MATCH "([^ \n]+) (.) [^ ]+ ([^ ]+)" matched ${symbol})
  set(name ${CMAKE_MATCH_1})
  set(size 0x${CMAKE_MATCH_3})
  if(CMAKE_MATCH_2 STREQUAL T)
    set(definition ".text; .type ${name}, %function; ${name}: .zero 4")
  else()
    set(definition
      ".data; .balign 16; .type ${name}, %object; .size ${name}, ${size}; ${name}: .zero ${size}")
  endif()
  string(APPEND text "__asm__(\".globl ${name}; ${definition}\");\n")
endforeach()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${text}" @ONLY)
