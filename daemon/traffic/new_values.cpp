// Finds the values that the load makes anew, and makes more like them.
#include <fmt/format.h>

#include <charconv>
#include <set>
#include <unordered_map>

#include "traffic/slots.hpp"
#include "traffic/variables.hpp"

namespace heapsoak::traffic {
namespace {

constexpr std::size_t most_names_of_part = 64;
constexpr std::size_t shortest_name_among_bytes = 6;
constexpr std::size_t fewest_to_show_counting = 8;
constexpr std::size_t most_uses_of_one_id = 6;  // in one step, unless that has many requests
constexpr std::int64_t room_to_count = 1'000'000'000;
constexpr std::string_view decimal_digits = "0123456789";

bool is_in_id(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_';
}

std::vector<std::string_view> ids_in(const Part& part) {
  if (part.role == Part::Role::verb && part.text.find_first_of(decimal_digits) == std::string::npos)
    return {};
  std::vector<std::string_view> ids = runs_in(part.text, is_in_id, most_names_of_part);
  if (part.role == Part::Role::turn)
    std::erase_if(ids, [](std::string_view each) { return each.size() < shortest_name_among_bytes; });
  // The two letters after a percent sign are one letter of the text.
  for (std::string_view& id : ids) {
    if (id.data() != part.text.data() && *(id.data() - 1) == '%')
      id.remove_prefix(std::min<std::size_t>(2, id.size()));
  }
  std::erase(ids, std::string_view());
  return ids;
}

// In the order in which they first came, or none if few are new in the later half.
std::vector<std::string_view> values_if_ever_new(const Slot& slot) {
  std::set<std::string_view> seen;
  std::vector<std::string_view> values;
  std::size_t late = 0;
  for (std::size_t index = 0; index < slot.size(); ++index) {
    if (!seen.insert(slot[index].text).second) continue;
    values.push_back(slot[index].text);
    late += 2 * index >= slot.size() ? 1 : 0;
  }
  const bool are_all_new = values.size() == slot.size() && values.size() > 1;
  if (!are_all_new && (late < 4 || 5 * late < 2 * values.size())) values.clear();
  return values;
}

std::optional<Variable> as_number(std::span<const std::string_view> values, const std::string& prefix,
                                  bool has_fixed_length) {
  Variable like{.sort = Variable::Sort::number, .prefix = prefix, .low = INT64_MAX};
  std::size_t rises = 0;
  std::int64_t last = -1;
  for (const std::string_view value : values) {
    const std::string_view text = value.substr(prefix.size());
    if (text.empty() || text.size() > 18 || text.find_first_not_of(decimal_digits) != std::string_view::npos)
      return std::nullopt;
    std::int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    rises += number > std::exchange(last, number) ? 1 : 0;
    like.low = std::min(like.low, number);
    like.high = std::max(like.high, number);
    if (has_fixed_length || (text.size() > 1 && text.front() == '0')) like.length = text.size();
  }
  // A counter would go on, while numbers that are drawn stay in their range.
  const std::size_t fifths = values.size() < 30 ? 5 : 4;
  if (values.size() >= fewest_to_show_counting && 5 * rises >= fifths * values.size()) {
    like.low = like.high + 1;
    like.high += room_to_count;
  }
  return like;
}

bool is_uuid(std::string_view value) {
  return value.size() == 36 && value[8] == '-' && value[13] == '-' && value[18] == '-' && value[23] == '-';
}

// Nothing if they have no shape in common, as words have none.
std::optional<Variable> shape_of(std::span<const std::string_view> values, bool has_fixed_length) {
  if (std::ranges::all_of(values, is_uuid)) return Variable{.sort = Variable::Sort::uuid};
  std::string prefix(values.front());
  for (const std::string_view value : values)
    prefix.erase(std::ranges::mismatch(prefix, value).in1, prefix.end());
  prefix.erase(prefix.find_last_not_of(decimal_digits) + 1);
  if (std::optional<Variable> number = as_number(values, prefix, has_fixed_length)) return number;
  if (values.size() < fewest_to_show_counting && values.front().size() < prefix.size() + 8)
    return std::nullopt;
  std::set<char> letters;
  for (const std::string_view value : values) letters.insert(value.begin() + std::ssize(prefix), value.end());
  std::string alphabet(letters.begin(), letters.end());
  if (constexpr std::string_view hex = "0123456789abcdef";
      alphabet.find_first_not_of(hex) == std::string::npos)
    alphabet = hex;
  return Variable{.sort = Variable::Sort::letters, .prefix = prefix, .alphabet = alphabet};
}

// Where its length may not change, or letters give it.
Variable fitted(Variable like, std::string_view value, bool has_fixed_length) {
  like.recorded = value;
  if (like.sort != Variable::Sort::letters && !has_fixed_length) return like;
  like.length = value.size() - like.prefix.size();
  if (like.sort != Variable::Sort::number) return like;
  const std::int64_t most = std::stoll(std::string(like.length, '9'));
  if (like.low > most) like.low = 0;
  like.high = std::min(like.high, most);
  return like;
}

// A value that is now one word and now two moves the words after it into other slots, where they would seem
// new.
std::vector<Slot> slots_without_constants(const Recording& recording,
                                          const std::vector<std::size_t>& requests_of_step) {
  std::vector<Slot> slots = slots_of(recording, ids_in);
  std::vector<std::unordered_map<std::string_view, std::size_t>> times(requests_of_step.size());
  const auto step_of = [&](const Occurrence& each) { return recording.requests[each.request].step; };
  for (const Slot& slot : slots) {
    for (const Occurrence& each : slot) ++times[step_of(each)][each.text];
  }
  for (Slot& slot : slots) {
    std::erase_if(slot, [&](const Occurrence& each) {
      return times[step_of(each)][each.text] >
             std::max(most_uses_of_one_id, requests_of_step[step_of(each)] / 4);
    });
  }
  std::erase_if(slots, [](const Slot& each) { return each.empty(); });
  return slots;
}

}  // namespace

void find_new_values(Recording& recording) {
  std::vector<std::size_t> requests_of_step(recording.steps.size());
  for (const Request& request : recording.requests) ++requests_of_step[request.step];
  // One text is one value, wherever it stands.
  std::unordered_map<std::string_view, std::size_t> variables;
  for (const Slot& slot : slots_without_constants(recording, requests_of_step)) {
    const Request& first = recording.requests[slot.front().request];
    const Part& part = first.parts[slot.front().part];
    // Bytes can look like a name by chance.
    if (part.role == Part::Role::turn && 2 * slot.size() < requests_of_step[first.step]) continue;
    const std::vector<std::string_view> values = values_if_ever_new(slot);
    const std::optional<Variable> like =
        values.empty() ? std::nullopt : shape_of(values, part.has_fixed_length);
    if (!like) continue;
    for (const Occurrence& each : slot) {
      // It may announce the length of a block.
      const Part& last = recording.requests[each.request].parts.back();
      if (part.role == Part::Role::argument && last.has_fixed_length &&
          each.text == std::to_string(last.text.size()))
        continue;
      const auto [known, is_new] = variables.try_emplace(each.text, recording.variables.size());
      if (is_new) recording.variables.push_back(fitted(*like, each.text, part.has_fixed_length));
      // In a place of fixed length it must have that length everywhere.
      Variable& variable = recording.variables[known->second];
      if (!is_new && part.has_fixed_length) variable = fitted(variable, each.text, true);
      mark_use(recording, each, known->second);
    }
  }
}

std::string make_up(const Variable& variable, Random& random) {
  if (variable.sort == Variable::Sort::number) {
    const auto range = static_cast<std::uint64_t>(variable.high - variable.low) + 1;
    return fmt::format("{}{:0{}}", variable.prefix,
                       variable.low + static_cast<std::int64_t>(random.next() % range),
                       std::max<std::size_t>(1, variable.length));
  }
  if (variable.sort == Variable::Sort::uuid) {
    return fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:012x}", random.next() >> 32, random.next() >> 48,
                       random.next() >> 52, random.next() >> 52, random.next() >> 16);
  }
  std::string value = variable.prefix;
  for (std::size_t count = 0; count < variable.length; ++count)
    value += variable.alphabet[random.next() % variable.alphabet.size()];
  return value;
}

}  // namespace heapsoak::traffic
