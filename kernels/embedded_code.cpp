#include "kernels/embedded_code.h"

#include <algorithm>
#include <set>

#include "support/files.h"

namespace ptrguard {
namespace {

// Section headers are not loaded, so the file says where the wrappers are; the relocated ones in memory are read.
Range wrappers_of(const LoadedObject& object) {
  try {
    const MappedFile file(object.is_program ? "/proc/self/exe" : object.path);
    const ElfFile elf(file.bytes());
    const ElfFile::Section* section = elf.section(".nvFatBinSegment");
    const Range range = section != nullptr ? Range{Address(object.bias + section->address), section->size} : Range();
    const bool loaded = range.size != 0 && object_at(range.begin) && object_at(range.end() - 1);
    return loaded && object.extent.contains(range) ? range : Range();
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

std::vector<std::shared_ptr<CodeImage>> EmbeddedCode::images_of(const LoadedObject& object) {
  const auto key = std::make_pair(object.path, object.bias);
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto known = images_.find(key); known != images_.end()) return known->second;
  }
  std::vector<std::shared_ptr<CodeImage>> images;
  const Range range = wrappers_of(object);
  const auto* wrappers = static_cast<const FatbinWrapper*>(range.begin.pointer());
  const size_t count = range.size / sizeof(FatbinWrapper);
  std::set<const void*> link_inputs;  // these have wrappers of their own, but never run by themselves
  for (size_t i = 0; i < count; ++i) {
    const bool linked =
        wrappers[i].magic == FatbinWrapper::kMagic && wrappers[i].version == 2 && wrappers[i].unlinked != nullptr;
    for (size_t j = 0; linked && wrappers[i].unlinked[j] != nullptr; ++j) link_inputs.insert(wrappers[i].unlinked[j]);
  }
  for (size_t i = 0; i < count; ++i) {
    if (wrappers[i].magic != FatbinWrapper::kMagic) continue;
    if (link_inputs.count(wrappers[i].fatbin) != 0) continue;
    try {
      if (auto image = CodeImage::from_memory(&wrappers[i])) images.push_back(std::move(image));
    } catch (const FormatError&) {  // its kernels count as unchecked when they are launched
    }
  }
  const std::lock_guard<std::mutex> lock(mutex_);
  return images_[key] = std::move(images);
}

bool EmbeddedCode::is_shadow(const LoadedObject& object, const std::string& name, uint64_t size, int architecture) {
  const auto images = images_of(object);
  return std::any_of(images.begin(), images.end(), [&](const auto& image) {
    try {
      return image->has_variable(name, size, architecture);
    } catch (const FormatError&) {
      return false;
    }
  });
}

}  // namespace ptrguard
