// The allocations and pools' blocks, as checked copies look them up. It keeps each context's table up to date.
#pragma once

#include <optional>
#include <vector>

#include "base/function_ref.h"
#include "base/mutex.h"
#include "engine/deep/paged_table.h"
#include "model/memory/memory_map.h"

namespace ptrguard {

class BoundsTable : public MemoryMap::Observer {
 public:
  // Until it is detached, the table follows every change, and may be touched only through these functions.
  void attach(PagedTable& table, PagedTable::Room room);
  void detach(const PagedTable& table);
  // The pages that each half of its room should have, if that is more than it has.
  std::optional<uint32_t> lack_of_room(const PagedTable& table) const;

  struct Launch {
    uint32_t serial = 0;
    PagedTable::Frozen frozen;
  };
  // Gives a launch its view.
  Launch begin_launch(PagedTable& table);

  // For good, it condemns no access. This allocates nothing.
  void distrust();

  void added(const Allocation& allocation) override;
  void released(const Allocation& allocation, const Release& release) override;
  void forgotten(Range range) override;
  // For an allocation that has been added, and has been given its padded_size.
  void padded(Range range);
  void block_lent(const Loan& loan);
  // One that comes back during a capture is that graph's working memory.
  void block_freed(Range range, bool is_working_memory);

 private:
  using Extents = PagedTable::Extents;
  // The flags of what is left of an extent that has lost a part. Nothing if that goes too.
  using Remainder = FunctionRef<std::optional<uint64_t>(uint64_t)>;

  Extents::iterator first_ending_after(Address address);
  bool is_any_of_graphs(Range range);
  // Gives the range to one extent with these flags, or to none.
  void assign(Range range, std::optional<uint64_t> flags, Remainder remainder);
  void put(uint64_t begin, uint64_t end, uint64_t flags);
  void grow_segment(Range whole);
  void publish_changes();

  mutable Mutex mutex_{LockRank::kBoundsTable};
  Extents extents_;
  std::vector<ptx::checked::Extent> changes_;
  std::vector<PagedTable*> tables_;
  uint32_t last_serial_ = 0;
  bool is_distrusted_ = false;
  bool has_working_memory_ = false;  // or has ever had
};

}  // namespace ptrguard
