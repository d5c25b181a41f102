# See the top-level CMakeLists.txt.
