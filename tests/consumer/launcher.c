// Runs its arguments. It includes ptrguard.h to show that ptrguard::header finds it.
#include <ptrguard.h>
#include <unistd.h>

int main(int argc, char** argv) { return argc < 2 ? 2 : execv(argv[1], argv + 1); }
