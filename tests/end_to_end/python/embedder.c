// Uses CUDA first, and only then loads Python, as a plugin host does. usage: embedder LIBPYTHON CODE
#include <dlfcn.h>

int main(int argc, char** argv) {
  int (*cuInit)(unsigned) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");
  if (argc != 3 || cuInit(0) != 0) return 2;
  void* python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  void (*initialize)(void) = dlsym(python, "Py_Initialize");
  int (*run)(const char*) = dlsym(python, "PyRun_SimpleString");
  initialize();
  return run(argv[2]);
}
