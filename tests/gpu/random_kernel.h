// Seeded PTX kernels that use every instruction the rehearsal models.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace ptrguard::testing {

// One seed gives the same computation in either form. A kernel's parameters are `out`, `data` and a struct.
enum class Form {
  kStoring,     // observation k of thread t stores {value, 1} to the 16 bytes at out + 16 * (t * kMostObservations + k)
  kAddressing,  // observation k reads the byte at out + value + k, and nothing else reads a single global byte
};

constexpr uint32_t kMostObservations = 256;
constexpr uint32_t kInputWords = 8;  // behind `data`, and in the struct
constexpr char kModuleHeader[] = ".version 6.5\n.target sm_53\n.address_size 64\n";

struct Observation {
  std::string instruction;  // that gave the value
  unsigned bits = 0;
};

struct RandomKernel {
  std::string name, text;  // the text lacks the module's header
  std::vector<Observation> observations;
};

RandomKernel random_kernel(uint32_t seed, Form form);
// Mostly values at which arithmetic changes its behaviour.
uint64_t edge_value(std::mt19937_64& random, unsigned bits);

}  // namespace ptrguard::testing
