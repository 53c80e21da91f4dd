#pragma once

#include <nlohmann/json.hpp>

#include "analysis/paired.hpp"
#include "base/commit.hpp"
#include "base/sample.hpp"

// In a report, what is not known is null.
namespace heapsoak::json_values {

using Json = nlohmann::ordered_json;

inline Json known(Figure figure) { return figure ? Json(*figure) : Json(); }
inline Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename Value>
Json known(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json estimate_json(const std::optional<paired::Estimate>& estimate) {
  if (!estimate) return nullptr;
  return {{"value", estimate->value}, {"low", estimate->low}, {"high", estimate->high}};
}

inline Json commit_json(const std::optional<Commit>& commit) {
  return commit ? Json{{"id", commit->id}, {"dirty", commit->is_dirty}} : Json();
}

inline std::string as_file(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace heapsoak::json_values
