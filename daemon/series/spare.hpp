#pragma once

#include <string_view>

#include "series/series.hpp"

// Figures such as free memory, which a leak makes fall.
namespace heapsoak::series {

// By the name of a column or a metric.
Sense sense_of(std::string_view name);

// How far a series of what is spare lies below its highest.
Series used_up(Series spare);

}  // namespace heapsoak::series
