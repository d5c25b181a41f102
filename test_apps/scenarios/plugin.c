// A plugin of one runtime. Tests link it against two versions, and load both with RTLD_LOCAL.
int cudaMalloc(void** memory, unsigned long bytes);
int cudaGetLastError(void);

// The call is a tail call, which leaves no trace of this library on the stack.
int allocate(void** memory, unsigned long bytes) { return cudaMalloc(memory, bytes); }
int last_error(void) { return cudaGetLastError(); }
