// One GPU with one context, which does what a test tells it to and notes what it is asked.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/device/driver.h"

namespace ptrguard {

class FakeDriver : public Driver {
 public:
  static constexpr Context kContext{0x100};

  std::map<Address, std::string> memory;  // each allocation's bytes
  std::map<GraphHandle, std::vector<GraphNode>> listings;
  std::map<StreamHandle, Context> contexts_of_streams;
  std::set<StreamHandle> capturing, non_blocking;
  Status status_of_work = Status::kSuccess;  // what waits and queries return
  int queries = 0;
  std::vector<uint32_t> marks_queued;
  Address last_mark;  // the host word that the last of those goes to

  int version() override { return 13000; }
  bool runs_kernels() override { return true; }
  bool accepts_work() override { return true; }

  int device_count() override { return 1; }
  std::optional<int> attribute(int /*device*/, DeviceAttribute which) override {
    if (which == DeviceAttribute::kCapabilityMajor) return 8;
    if (which == DeviceAttribute::kCapabilityMinor) return 0;
    if (which == DeviceAttribute::kMostThreadsPerBlock || which == DeviceAttribute::kMostBlockX) return 1024;
    return std::nullopt;
  }
  uint64_t total_memory(int /*device*/) override { return uint64_t{16} << 30; }
  std::optional<uint64_t> free_memory() override { return total_memory(0); }
  int current_device() override { return 0; }
  Context current_context() override { return kContext; }
  bool primary_context_active(int /*device*/) override { return true; }

  std::optional<std::string> kernel_name(KernelHandle /*kernel*/) override { return {}; }
  std::optional<std::vector<ParameterSlot>> kernel_layout(KernelHandle /*kernel*/) override { return {}; }
  std::optional<ModuleHandle> kernel_module(KernelHandle /*kernel*/) override { return {}; }
  std::optional<int> kernel_attribute(KernelHandle /*kernel*/, KernelAttribute /*which*/) override { return {}; }
  std::optional<int> resident_blocks(KernelHandle /*kernel*/, const Shape& /*shape*/) override { return {}; }

  std::optional<Range> allocation_at(Address address) override {
    for (const auto& allocation : memory) {
      const Range range{allocation.first, allocation.second.size()};
      if (range.contains(address)) return range;
    }
    return std::nullopt;
  }
  std::optional<int> device_of(Address /*address*/) override { return 0; }
  std::optional<Address> device_address_of(Address /*address*/) override { return {}; }
  bool grants(Address /*address*/, int /*device*/, bool /*to_write*/) override { return false; }

  Context context_of(StreamHandle stream) override {
    return contexts_of_streams.count(stream) != 0 ? contexts_of_streams[stream] : kContext;
  }
  Context context_of_green(void* green_context) override { return Context{Address::of(green_context).value()}; }
  bool is_blocking(StreamHandle stream) override { return non_blocking.count(stream) == 0; }
  bool runs_in_current_context(StreamHandle stream) override { return context_of(stream) == kContext; }
  bool is_capturing(StreamHandle stream) override { return capturing.count(stream) != 0; }
  std::optional<std::vector<GraphNode>> graph_nodes(GraphHandle graph) override {
    return listings.count(graph) != 0 ? std::make_optional(listings[graph]) : std::nullopt;
  }

  DeepDriver& deep() override { throw std::logic_error("the fake driver has no deep mode"); }
  Status query(StreamHandle /*stream*/) override {
    ++queries;
    return status_of_work;
  }
  Status synchronize(StreamHandle /*stream*/) override { return status_of_work; }
  Status synchronize_context() override { return status_of_work; }
  Status free(Address address) override {
    return memory.erase(address) != 0 ? Status::kSuccess : Status::kInvalidValue;
  }
  bool reserve(Range /*pages*/) override { return true; }
  void unreserve(Range /*pages*/) override {}
  bool fill(Range range, uint8_t value, StreamHandle /*stream*/) override {
    std::fill_n(bytes_at(range.begin), range.size, static_cast<char>(value));
    return true;
  }
  bool read(Range source, void* destination, StreamHandle /*stream*/) override {
    std::copy_n(bytes_at(source.begin), source.size, static_cast<char*>(destination));
    return true;
  }
  std::optional<Address> register_host(Range pages) override { return pages.begin; }
  bool write_word(StreamHandle /*stream*/, Address destination, uint32_t value) override {
    last_mark = destination;
    marks_queued.push_back(value);
    return true;
  }

  // As the GPU does when it comes that far.
  void pass_mark(size_t index) { *reinterpret_cast<uint32_t*>(last_mark.value()) = marks_queued.at(index); }
  char* bytes_at(Address address) {
    const Address begin = allocation_at(address).value().begin;
    return &memory[begin][address - begin];
  }
};

}  // namespace ptrguard
