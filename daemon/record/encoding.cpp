#include "record/encoding.hpp"

#include <nlohmann/json.hpp>

#include "record/fields.hpp"

namespace heapsoak::encoding {
namespace {

using Json = nlohmann::json;

template <typename Value>
concept Plain =
    std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string> || std::is_same_v<Value, SizeCounts>;
template <typename Value>
concept Optional = requires(Value value) { value.has_value(); };
template <typename Value>
concept Map = requires { typename Value::mapped_type; };

template <typename Value>
Json write(const Value& value) {
  if constexpr (Plain<Value>) {
    return value;
  } else if constexpr (std::is_same_v<Value, fs::path>) {
    return value.string();
  } else if constexpr (std::is_same_v<Value, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<Value, BucketCount>) {
    return Json::array({value.bucket, value.count});
  } else if constexpr (std::is_enum_v<Value>) {
    return names_for(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Optional<Value> || std::is_same_v<Value, Figure>) {
    return value ? write(*value) : Json();
  } else if constexpr (Map<Value>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = write(item);
    return object;
  } else if constexpr (std::ranges::range<Value>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Json object = Json::object();
    fields(const_cast<Value&>(value), [&](auto... each) { ((object[each.name] = write(each.value)), ...); });
    return object;
  }
}

template <typename Value>
Value read(const Json& json);

template <typename Value>
void read_field(const Json& json, Field<Value> field) {
  if (json.contains(field.name) && !json[field.name].is_null()) field.value = read<Value>(json[field.name]);
}

void read_fields(const Json& json, auto& value) {
  fields(value, [&](auto... each) { (read_field(json, each), ...); });
}

template <typename Value>
Value read(const Json& json) {
  if constexpr (Plain<Value>) {
    return json.get<Value>();
  } else if constexpr (std::is_same_v<Value, fs::path>) {
    return json.get<std::string>();
  } else if constexpr (std::is_same_v<Value, Duration> || std::is_same_v<Value, Figure>) {
    return Value(json.get<std::int64_t>());
  } else if constexpr (std::is_same_v<Value, BucketCount>) {
    return {json.at(0), json.at(1)};
  } else if constexpr (std::is_enum_v<Value>) {
    return enum_named<Value>(names_for(Value{}), json.get<std::string>());
  } else if constexpr (Optional<Value>) {
    return read<typename Value::value_type>(json);
  } else {
    Value value;
    if constexpr (Map<Value>) {
      for (const auto& item : json.items())
        value[item.key()] = read<typename Value::mapped_type>(item.value());
    } else if constexpr (std::ranges::range<Value>) {
      for (const Json& item : json) value.insert(value.end(), read<typename Value::value_type>(item));
    } else {
      read_fields(json, value);
    }
    return value;
  }
}

// A workload is stored with its facts. Its kind's fields and its builds are under the kind's name, but for a
// module's, which stand beside the common ones.
auto& place_of(const WorkloadKind& kind, auto& workload) {
  const std::string name = keys_of(kind).name;
  return name == "module" || !workload.contains(name) ? workload : workload[name];
}

Json write_workload(const WorkloadPlan& workload, const PlanFacts& facts) {
  Json json = write(workload);
  json.update({{"terms", facts.of(workload).terms},
               {"kept", write(facts.of(workload).kept)},
               {keys_of(workload.kind).name, Json::object()}});
  Json& own = place_of(workload.kind, json);
  std::visit([&](const auto& kind) { own.update(write(kind)); }, workload.kind);
  if (!workload.allocators.empty()) json["allocators"] = names_of(workload.allocators);
  if (!workload.builds) return json;
  const auto with_facts = [&](const AllocatorPlan& build) {
    return write(TriedAllocator{build, facts.of(workload, build)});
  };
  for (const AllocatorPlan& build : workload.builds->timed) own["builds"].push_back(with_facts(build));
  if (workload.builds->twin) own["twin"] = with_facts(*workload.builds->twin);
  return json;
}

WorkloadPlan read_stored_workload(const Json& json, PlanFacts& all_facts) {
  // Release 0.1.0 stored no key for a pattern.
  WorkloadKind kind = PatternPlan{};
  for (const WorkloadKind& each : AllKinds::blanks()) {
    const Json stored = json.value(keys_of(each).name, Json());
    if (stored.is_string() ? !stored.get<std::string>().empty() : !stored.is_null()) kind = each;
  }
  Json own = place_of(kind, json);
  // Up to release 0.2.0, a command had one load.
  if (!own.value("load", Json()).empty())
    own["loads"] = Json::array({{{"words", own["load"]}, {"program", own.value("load_program", "")}}});
  std::visit([&](auto& each) { read_fields(own, each); }, kind);
  // A trait that was not stored is what the kind has today.
  WorkloadPlan workload{.kind = std::move(kind)};
  read_fields(json, workload);
  WorkloadFacts& facts =
      all_facts.workloads[workload.name] = {json.at("terms"), read<KeptBuild>(json.at("kept"))};
  if (!own.contains("builds")) return workload;
  const auto take_facts = [&](const Json& stored) -> AllocatorPlan {
    const auto build = read<TriedAllocator>(stored);
    facts.builds.try_emplace(build.library, build);
    return static_cast<const AllocatorPlan&>(build);
  };
  std::ranges::transform(own["builds"], std::back_inserter(workload.builds.emplace().timed), take_facts);
  if (!own.value("twin", Json()).is_null()) workload.builds->twin = take_facts(own["twin"]);
  return workload;
}

// A path need not be UTF-8.
std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

auto checked(auto reading) {
  try {
    return reading();
  } catch (const Json::exception& error) {
    fail("a stored value cannot be read ({})", error.what());
  }
}

}  // namespace

template <typename Value>
std::string encode(const Value& value) {
  return text_of(write(value));
}

template <typename Value>
Value decode(const std::string& text) {
  return checked([&] { return read<Value>(Json::parse(text)); });
}

std::string encode_plan(const Plan& plan, const PlanFacts& facts) {
  Json json = write(plan);
  json["allocators"] = json["workloads"] = Json::array();
  for (const AllocatorPlan& each : plan.allocators)
    json["allocators"].push_back(write(TriedAllocator{each, facts.of(each)}));
  for (const WorkloadPlan& each : plan.workloads) json["workloads"].push_back(write_workload(each, facts));
  return text_of(json);
}

Plan decode_plan(const std::string& text, PlanFacts& facts) {
  return checked([&] {
    const Json json = Json::parse(text);
    Plan plan = read<Plan>(json);
    for (const TriedAllocator& each : read<std::vector<TriedAllocator>>(json.at("allocators"))) {
      plan.allocators.push_back(each);
      facts.allocators[each.name] = each;
    }
    for (const Json& each : json.at("workloads")) {
      WorkloadPlan& workload = plan.workloads.emplace_back(read_stored_workload(each, facts));
      for (const std::string& name : each.value("allocators", std::vector<std::string>())) {
        std::ranges::copy_if(plan.allocators, std::back_inserter(workload.allocators),
                             [&](const AllocatorPlan& listed) { return listed.name == name; });
      }
    }
    return plan;
  });
}

std::string pack(const WatchOrder& order) {
  std::string bytes;
  Json::to_msgpack(write(order), bytes);
  return bytes;
}

WatchOrder unpack_watch_order(const std::string& bytes) {
  return read<WatchOrder>(Json::from_msgpack(bytes));
}

using Lines = std::vector<std::string>;
template std::string encode(const Machine&);
template std::string encode(const ProcessState&);
template std::string encode(const Histogram&);
template std::string encode(const Lines&);
template std::string encode(const WatchNews&);
template WatchNews decode(const std::string&);
template Machine decode(const std::string&);
template ProcessState decode(const std::string&);
template Histogram decode(const std::string&);
template std::string encode(const gate::Gate&);
template std::string encode(const gate::Night&);
template gate::Gate decode(const std::string&);
template gate::Night decode(const std::string&);
template std::string encode(const tune::Tuning&);
template tune::Tuning decode(const std::string&);
template std::string encode(const explain::Explanation&);
template explain::Explanation decode(const std::string&);
template std::string encode(const isolate::Isolation&);
template isolate::Isolation decode(const std::string&);
template std::string encode(const bisect::Bisection&);
template bisect::Bisection decode(const std::string&);
template Lines decode(const std::string&);

}  // namespace heapsoak::encoding
