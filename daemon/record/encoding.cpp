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
    return name_of(value);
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
    Json object;
    fields(const_cast<Value&>(value),
           [&](const char* name, const auto& field) { object[name] = write(field); });
    return object;
  }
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
      fields(value, [&]<typename Field>(const char* name, Field& field) {
        if (json.contains(name) && !json[name].is_null()) field = read<Field>(json[name]);
      });
    }
    return value;
  }
}

}  // namespace

template <typename Value>
std::string encode(const Value& value) {
  // A path need not be UTF-8.
  return write(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename Value>
Value decode(const std::string& text) {
  try {
    return read<Value>(Json::parse(text));
  } catch (const Json::exception& error) {
    fail("a stored value cannot be read ({})", error.what());
  }
}

using Lines = std::vector<std::string>;
template std::string encode(const Plan&);
template std::string encode(const Machine&);
template std::string encode(const ProcessState&);
template std::string encode(const Histogram&);
template std::string encode(const Lines&);
template std::string encode(const WatchNews&);
template WatchNews decode(const std::string&);
template Plan decode(const std::string&);
template Machine decode(const std::string&);
template ProcessState decode(const std::string&);
template Histogram decode(const std::string&);
template std::string encode(const gate::Gate&);
template std::string encode(const gate::Night&);
template gate::Gate decode(const std::string&);
template gate::Night decode(const std::string&);
template Lines decode(const std::string&);

}  // namespace heapsoak::encoding
