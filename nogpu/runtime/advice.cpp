// Calls that only say where memory had best be, and so have nothing to do without a GPU. Their arguments differ
// between versions and are not read, so CUDA's declarations are kept out of this file.

extern "C" {

int cudaMemPrefetchAsync() { return 0; }
int cudaMemAdvise() { return 0; }
int cudaStreamAttachMemAsync() { return 0; }
int cudaMemPoolSetAttribute() { return 0; }
int cudaMemPoolTrimTo() { return 0; }
int cudaMemPoolDestroy() { return 0; }

int cudaMemPoolCreate(void** pool) {
  static char the_pool;
  *pool = &the_pool;
  return 0;
}

int cudaDeviceGetDefaultMemPool(void** pool) { return cudaMemPoolCreate(pool); }
int cudaDeviceGetMemPool(void** pool) { return cudaMemPoolCreate(pool); }

}  // extern "C"
