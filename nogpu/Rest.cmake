# Writes OUT, a C file that defines each function of the library REAL that the archive OURS does not. A variant for
# per-thread streams jumps to its plain form; anything else says that the stand-in lacks it.
function(exported_functions result)
  execute_process(COMMAND ${NM} --defined-only ${ARGN} OUTPUT_VARIABLE listing RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "cannot list the symbols of ${ARGN}")
  endif()
  string(REGEX MATCHALL " T (__)?cu[A-Za-z0-9_]+" names "${listing}")
  string(REPLACE " T " "" names "${names}")
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

exported_functions(real -D ${REAL})
exported_functions(ours ${OURS})
list(REMOVE_ITEM real ${ours})

set(text [=[
#if defined(__aarch64__)
#define JUMP "b "
#else
#define JUMP "jmp "
#endif
#define VARIANT(name, plain) __asm__(".pushsection .text\n.p2align 2\n.globl " #name "\n.type " #name ", %function\n" #name ": " JUMP #plain "\n.popsection");
#define LACKING(name) void name(void) { nogpu_lacks(#name); }
void nogpu_lacks(const char* name);
]=])
foreach(name ${real})
  string(REGEX REPLACE "_pt(sz|ds)$" "" plain ${name})
  list(FIND ours ${plain} index)
  if(index LESS 0)
    string(APPEND text "LACKING(${name})\n")
  else()
    string(APPEND text "VARIANT(${name}, ${plain})\n")
  endif()
endforeach()
file(WRITE ${OUT} "${text}")
