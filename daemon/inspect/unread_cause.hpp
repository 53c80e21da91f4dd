#pragma once

namespace heapsoak {

// Why a look from outside has not read a process's heap.
enum class UnreadCause {
  lacks_rights,
  forbidden,  // though heapsoak has those rights
  other_allocator,
  no_heap,  // it has taken none from glibc
  unknown_layout,
  in_parts,
  swapped_out,
  inconsistent,  // its lists failed their checks
  out_of_time,
};

// Whether the reading did not even start.
constexpr bool is_out_of_reach(UnreadCause cause) {
  return cause == UnreadCause::lacks_rights || cause == UnreadCause::forbidden ||
         cause == UnreadCause::other_allocator;
}

// Whether the next look may well succeed.
constexpr bool may_pass(UnreadCause cause) {
  return cause == UnreadCause::swapped_out || cause == UnreadCause::inconsistent ||
         cause == UnreadCause::out_of_time;
}

}  // namespace heapsoak
