# Finds what the library is built from. Only nlohmann/json is required; each other part is left out if it is missing.
include(CheckCSourceCompiles)
find_package(Threads REQUIRED)

set(PTRGUARD_FEATURES)
set(PTRGUARD_ARCHIVES)

find_path(PTRGUARD_JSON_INCLUDE NAMES nlohmann/json.hpp json.hpp)
if(NOT PTRGUARD_JSON_INCLUDE)
  message(FATAL_ERROR "nlohmann/json is missing. Install nlohmann-json3-dev (on Ubuntu 18.04, nlohmann-json-dev).")
endif()
set(PTRGUARD_INCLUDES ${PTRGUARD_JSON_INCLUDE})
list(REMOVE_ITEM PTRGUARD_INCLUDES /usr/include)

# Links an archive in if it can go into a shared library, which a distribution's often cannot.
macro(ptrguard_link_archive feature archive header function)
  if(${archive})
    set(CMAKE_REQUIRED_FLAGS "-fPIC -shared")
    set(CMAKE_REQUIRED_LIBRARIES ${${archive}} -Wl,--exclude-libs,ALL)
    check_c_source_compiles("#include ${header}\nvoid* use(void) { return (void*)${function}; }" ${feature})
    unset(CMAKE_REQUIRED_FLAGS)
    unset(CMAKE_REQUIRED_LIBRARIES)
  endif()
  if(${feature})
    list(APPEND PTRGUARD_FEATURES ${feature})
    list(APPEND PTRGUARD_ARCHIVES ${${archive}})
  endif()
endmacro()

# Without these two, the system's shared libraries are opened when a fatbin needs them.
find_library(PTRGUARD_LZ4_ARCHIVE liblz4.a)
find_library(PTRGUARD_ZSTD_ARCHIVE libzstd.a)
ptrguard_link_archive(PTRGUARD_LINK_LZ4 PTRGUARD_LZ4_ARCHIVE "<lz4.h>" LZ4_decompress_safe)
ptrguard_link_archive(PTRGUARD_LINK_ZSTD PTRGUARD_ZSTD_ARCHIVE "<zstd.h>" ZSTD_decompress)

# libbacktrace comes with GCC, in the compiler's own folder.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
                OUTPUT_VARIABLE compilers_archive OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(compiler_folder "${compilers_archive}" DIRECTORY)
find_library(PTRGUARD_BACKTRACE_ARCHIVE libbacktrace.a HINTS ${compiler_folder})
find_file(PTRGUARD_BACKTRACE_HEADER backtrace.h HINTS ${compiler_folder}/include)
ptrguard_link_archive(PTRGUARD_HAVE_BACKTRACE PTRGUARD_BACKTRACE_ARCHIVE "\"${PTRGUARD_BACKTRACE_HEADER}\"" backtrace_pcinfo)
if(PTRGUARD_HAVE_BACKTRACE)
  list(APPEND PTRGUARD_FEATURES PTRGUARD_BACKTRACE_HEADER="${PTRGUARD_BACKTRACE_HEADER}")
else()
  message(WARNING "libbacktrace is missing, so reports will give host frames as module+offset, without lines.")
endif()

# The toolkit is needed by the stand-in, the tests and the benchmarks, never by the library.
find_program(PTRGUARD_NVCC nvcc HINTS $ENV{CUDA_HOME}/bin /usr/local/cuda/bin)
if(PTRGUARD_NVCC)
  get_filename_component(toolkit "${PTRGUARD_NVCC}" REALPATH)
  get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
  find_path(PTRGUARD_CUDA_INCLUDE cuda.h HINTS ${toolkit}/include ${toolkit}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endif()
