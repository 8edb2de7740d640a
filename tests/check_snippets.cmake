# Each C++ block in the README and the manual must be a passage of an example, white space aside.
function(read_compact path variable)
  file(READ ${path} text)
  string(REGEX REPLACE "[ \n]" "" text "${text}")
  string(REGEX REPLACE "[][;]" "_" text "${text}") # these would split a CMake list
  set(${variable} "${${variable}}${text}" PARENT_SCOPE)
endfunction()

file(GLOB sources ${ROOT}/examples/*.cu)
foreach(source ${sources})
  read_compact(${source} examples)
endforeach()

file(GLOB pages ${ROOT}/README.md ${ROOT}/docs/*.md)
foreach(page ${pages})
  read_compact(${page} manual)
endforeach()

string(REGEX MATCHALL "```cpp[^`]*" snippets "${manual}")
if(NOT snippets)
  message(FATAL_ERROR "Found no C++ blocks")
endif()
foreach(snippet ${snippets})
  string(SUBSTRING "${snippet}" 6 -1 code)
  string(FIND "${examples}" "${code}" found)
  if(found EQUAL -1)
    message(SEND_ERROR "No example contains: ${code}")
  endif()
endforeach()
