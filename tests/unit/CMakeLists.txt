find_package(GTest)
if(NOT GTEST_FOUND AND NOT GTest_FOUND)
  message(WARNING "GoogleTest is missing, so the unit tests are left out. Install libgtest-dev.")
  return()
endif()

# Each NAME_test.cpp holds the suite NAME, and is one CTest test: listing the cases would run the executable at build
# time, which a cross build cannot. The other sources here are helpers.
ptrguard_sources(sources tests/unit)
list(FILTER sources EXCLUDE REGEX "/(code_image|abi)_test.cpp$")

if(PTRGUARD_NVCC)
  execute_process(COMMAND ${PTRGUARD_NVCC} --version OUTPUT_VARIABLE nvcc_version)
endif()
if(nvcc_version MATCHES "release (1[3-9]|12\\.[89])")
  # The assembler and the packer are quick, so images start from the same PTX where they can.
  set(fixture ${CMAKE_CURRENT_SOURCE_DIR}/fixture.cu)
  function(ptrguard_fixture name input)
    add_custom_command(OUTPUT ${name} COMMAND ${PTRGUARD_NVCC} ${ARGN} ${input} -o ${name} DEPENDS ${input} VERBATIM)
    set(sources ${sources} ${CMAKE_CURRENT_BINARY_DIR}/${name} PARENT_SCOPE)
  endfunction()
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/fixture.ptx)
  ptrguard_fixture(fixture.ptx ${fixture} -ptx -arch=compute_80 -lineinfo)
  ptrguard_fixture(debug.ptx ${fixture} -ptx -arch=compute_80 -G)
  ptrguard_fixture(sm_100.fatbin ${fixture} -fatbin -arch=sm_100)
  ptrguard_fixture(sm_80.cubin ${ptx} -cubin -arch=sm_80)
  ptrguard_fixture(plain.fatbin ${ptx} -fatbin -arch=sm_80 --no-compress)
  ptrguard_fixture(lz4.fatbin ${ptx} -fatbin -arch=sm_80 --compress-mode=speed -Xfatbin=-compress-all)
  ptrguard_fixture(zstd.fatbin ${ptx} -fatbin -arch=sm_80 --compress-mode=size -Xfatbin=-compress-all)
  ptrguard_fixture(mixed.fatbin ${fixture} -fatbin -gencode=arch=compute_80,code=compute_80
                   -gencode=arch=compute_90,code=sm_90)
  list(APPEND sources code_image_test.cpp)

  # Its assertions are static, so building it is the test.
  find_path(PTRGUARD_CUPTI_INCLUDE cupti.h HINTS ${PTRGUARD_CUDA_INCLUDE} ${PTRGUARD_CUDA_INCLUDE}/../extras/CUPTI/include)
  if(PTRGUARD_CUDA_INCLUDE AND PTRGUARD_CUPTI_INCLUDE)
    list(APPEND sources abi_test.cpp)
    set(cuda_includes ${PTRGUARD_CUDA_INCLUDE} ${PTRGUARD_CUPTI_INCLUDE})
  endif()
else()
  message(STATUS "The unit tests of fatbins and of CUDA's structures need nvcc 12.8 or later, and are left out.")
endif()

foreach(source ${sources})
  if(source STREQUAL abi_test.cpp OR NOT source MATCHES "([^/]+)_test.cpp$")
    continue()
  endif()
  set(suite ${CMAKE_MATCH_1})
  add_test(NAME unit.${suite} COMMAND unit_tests --gtest_filter=${suite}.*)
  set_tests_properties(unit.${suite} PROPERTIES LABELS unit TIMEOUT 120 FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests")
endforeach()

add_executable(unit_tests ${sources})
# Optimising GoogleTest's macros would triple the time to build.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE FIXTURE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(unit_tests SYSTEM PRIVATE ${cuda_includes})
target_link_libraries(unit_tests PRIVATE ptrguard_core GTest::GTest GTest::Main)
