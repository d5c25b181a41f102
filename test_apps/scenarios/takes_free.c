// In a program that is not position independent, this makes a stub of its own the address of free.
#include <stdlib.h>

void (*deleter(void))(void*) { return free; }
