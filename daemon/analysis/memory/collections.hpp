#pragma once

#include "analysis/memory/memory_case.hpp"

// Series that have a point for each collection of a language runtime's heap.
namespace heapsoak {

// From the first sample after each reading.
Series series_of_readings(std::span<const Sample> samples, Figure Sample::*figure);

// The lowest live bytes from each collection to the next.
Series floors_between_collections(std::span<const Sample> samples, std::span<const Sample> counts);

// False if they are too few, or ended too long before `whole` did.
bool is_enough_to_judge(const Series& collections, const Series& whole);

// With its trend and its limit, which a few such points are enough for.
Course course_of_collections(Course course);

}  // namespace heapsoak
