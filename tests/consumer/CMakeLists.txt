# A user's project, which test_install.py builds against an installed ptrguard. PROGRAM is a compiled CUDA program.
cmake_minimum_required(VERSION 3.10)
project(consumer C)
find_package(ptrguard 0.1 REQUIRED)

add_executable(launcher launcher.c)
target_link_libraries(launcher PRIVATE ptrguard::header)

enable_testing()
ptrguard_add_test(NAME clean COMMAND launcher ${PROGRAM} clean ${MODE})
ptrguard_add_test(NAME bug COMMAND launcher ${PROGRAM} bug ${MODE} OPTIONS "report=a folder/bug.json" on_error=continue)
ptrguard_add_test(NAME tolerated COMMAND ${PROGRAM} bug ${MODE} OPTIONS exitcode=0)
