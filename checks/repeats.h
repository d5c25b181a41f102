// A loop that is bound by its launches mostly makes the same ones over and over. While nothing has changed that a
// verdict rests on, such a launch is only compared with the last, counted and logged.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "checks/tracked_kernel.h"
#include "execution/launch_log.h"
#include "reporter/coverage.h"
#include "support/hash.h"

namespace ptrguard {

// One thread's.
class Repeats {
 public:
  static constexpr size_t kMostParameters = 16, kMostWords = 32;

  struct alignas(64) Known {
    KernelHandle handle{};
    StreamHandle stream{};
    uint64_t epoch = 0;  // of all that its verdict rests on
    uint64_t last_sight = 0;
    uint8_t count = 0;
    Counter counter = Counter::kLaunchesRehearsed;
    std::array<uint8_t, kMostParameters> sizes{};
    LaunchRecord launch;
    std::shared_ptr<TrackedKernel> kernel;
  };

  Known* find(const LaunchRequest& request, StreamHandle stream, uint64_t epoch) {
    Known& known = slot_of(request.kernel);
    if (known.handle != request.kernel || known.stream != stream || known.epoch != epoch ||
        (request.parameters == nullptr && known.count != 0) ||
        std::memcmp(&known.launch.shape, &request.shape, sizeof(Shape)) != 0)
      return nullptr;
    const uint64_t* word = known.launch.words.data();
    for (size_t i = 0; i < known.count; word += (known.sizes[i++] + 7) / 8) {
      const void* value = request.parameters[i];
      const size_t size = known.sizes[i];
      // The two usual sizes compile to one comparison.
      if (value == nullptr || (size == 8   ? std::memcmp(value, word, 8)
                               : size == 4 ? std::memcmp(value, word, 4)
                                           : std::memcmp(value, word, size)) != 0)
        return nullptr;
    }
    return &known;
  }

  // For a launch that was cleared. It is kept the second time in a row, so one that never repeats costs a hash.
  void note(KernelHandle handle, const std::shared_ptr<TrackedKernel>& kernel, const LaunchRecord& launch,
            uint64_t epoch) {
    const std::vector<Parameter>& parameters = launch.kernel->parameters;
    if (parameters.size() > kMostParameters || launch.words.size() >= kMostWords) return;
    Hash sight;
    for (const uint64_t word : launch.words) sight.add(word);
    Known& known = slot_of(handle);
    sight.add(static_cast<uint64_t>(handle)).add(epoch).add(launch.shape.grid.x);
    if (std::exchange(known.last_sight, sight.value()) != sight.value()) return;
    known.handle = handle;
    known.stream = launch.queue->stream.handle;
    known.epoch = epoch;
    known.count = static_cast<uint8_t>(parameters.size());
    known.counter = kernel->rehearser ? Counter::kLaunchesRehearsed : Counter::kLaunchesWithoutPtx;
    for (size_t i = 0; i < parameters.size(); ++i) known.sizes[i] = static_cast<uint8_t>(parameters[i].size);
    known.launch = launch;
    known.launch.stack_reused = true;
    known.kernel = kernel;
  }

 private:
  Known& slot_of(KernelHandle handle) {
    return known_[Hash().add(static_cast<uint64_t>(handle)).value() % known_.size()];
  }

  std::array<Known, 32> known_;
};

}  // namespace ptrguard
