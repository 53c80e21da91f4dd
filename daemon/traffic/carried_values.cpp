// Finds the cookies, tokens and ids that requests have from earlier replies.
#include <unordered_map>

#include "traffic/slots.hpp"
#include "traffic/variables.hpp"

namespace heapsoak::traffic {
namespace {

constexpr std::size_t most_words_of_part = 64;
constexpr std::size_t most_words_of_reply = 512;
// A shorter value can be in a reply and a request by chance.
constexpr std::size_t shortest_token = 8;
constexpr double least_share_from_one_place = 0.6;

bool is_in_value(char letter) {
  static const auto table = [] {
    std::array<bool, 256> accepted{};
    std::fill(accepted.begin() + '!', accepted.begin() + '~' + 1, true);
    for (const unsigned char each : value_delimiters) accepted[each] = false;
    return accepted;
  }();
  return table[static_cast<unsigned char>(letter)];
}

// Each word, and then what follows its name, and the end of its path.
std::vector<std::string_view> values_in(std::string_view text, std::size_t most) {
  std::vector<std::string_view> values;
  for (const std::string_view word : runs_in(text, is_in_value, most)) {
    const std::size_t equals = word.find('=');
    const bool has_name = equals < word.find_last_not_of('=') && word.find_last_not_of('=') < word.size();
    values.push_back(has_name ? word.substr(equals + 1) : word);
    if (const std::size_t slash = word.rfind('/'); !has_name && slash < word.size() - 1)
      values.push_back(word.substr(slash + 1));
  }
  return values;
}

struct Source {
  std::size_t request = 0;
  std::string_view anchor;
};

// From the start of the name before the value, such as `token": "` or `sid=`. Empty if it is not the first.
std::string_view anchor_of(std::string_view reply, std::string_view value) {
  const auto end = static_cast<std::size_t>(value.data() - reply.data());
  std::size_t begin = end;
  for (int names = 0; names < 3; ++names) {
    while (begin > 0 && !is_in_value(reply[begin - 1]) && reply[begin - 1] != '\n') --begin;
    const bool starts_line = begin == 0 || reply[begin - 1] == '\n';
    while (begin > 0 && (starts_line ? reply[begin - 1] == '\n' : is_in_value(reply[begin - 1]))) --begin;
    const std::string_view anchor = reply.substr(begin, end - begin);
    if (reply.find(anchor) == begin) return anchor;
    if (starts_line) break;
  }
  return {};
}

class CarriedValues {
 public:
  CarriedValues(Recording& recording, std::span<const std::string> replies)
      : recording_(recording), slots_(slots_of(recording, [](const Part& part) {
          const bool is_free = !part.has_fixed_length && part.role != Part::Role::verb;
          return values_in(is_free ? std::string_view(part.text) : "", most_words_of_part);
        })) {
    for (const Slot& slot : slots_) {
      for (const Occurrence& each : slot) {
        Value& value = values_[each.text];
        value.first_sent = std::min(value.first_sent, each.request);
      }
    }
    for (std::size_t request = 0; request < replies.size(); ++request) note_reply(request, replies[request]);
  }

  void mark() {
    for (const Slot& slot : slots_) {
      const std::optional<Place> usual = usual_place_of(slot);
      for (const Occurrence& each : slot) {
        const std::vector<Source> sources = sources_of(each);
        const auto source =
            std::ranges::find_if(sources, [&](const Source& it) { return place_of(it) == usual; });
        if (source != sources.end()) {
          carry(each, *source);
        } else if (!sources.empty() && is_token(each.text)) {
          carry(each, sources.back());
        }
      }
    }
  }

 private:
  struct Value {
    std::size_t first_sent = SIZE_MAX;
    std::vector<Source> sources;
  };
  using Place = std::pair<std::size_t, std::string_view>;  // a step, and an anchor in its replies

  static bool is_token(std::string_view value) {
    const auto has = [&](char low, char high) {
      return std::ranges::any_of(value, [&](char each) { return each >= low && each <= high; });
    };
    return value.size() >= shortest_token &&
           (has('0', '9') || (has('a', 'z') && has('A', 'Z') && value.size() >= 16));
  }

  Place place_of(const Source& source) const {
    return {recording_.requests[source.request].step, source.anchor};
  }

  void note_reply(std::size_t request, std::string_view reply) {
    for (const std::string_view text : values_in(reply, most_words_of_reply)) {
      const auto value = values_.find(text);
      if (value == values_.end()) continue;
      // A token that the client had before was its own.
      if (is_token(text) && (value->second.first_sent <= request || !value->second.sources.empty())) continue;
      const auto echoes = [&](const Part& part) {
        return part.role != Part::Role::header &&
               std::ranges::count(values_in(part.text, most_words_of_part), text) > 0;
      };
      if (std::ranges::any_of(recording_.requests[request].parts, echoes)) continue;
      if (const std::string_view anchor = anchor_of(reply, text); !anchor.empty())
        value->second.sources.push_back({request, anchor});
    }
  }

  // The latest few, and those first.
  std::vector<Source> sources_of(const Occurrence& occurrence) const {
    const std::vector<Source>& all = values_.at(occurrence.text).sources;
    const auto end = std::ranges::lower_bound(all, occurrence.request, {}, &Source::request);
    return {std::make_reverse_iterator(end),
            std::make_reverse_iterator(end - std::min<std::ptrdiff_t>(4, end - all.begin()))};
  }

  // Where most of the slot's values have stood, each in one reply only: a count or a size comes again.
  std::optional<Place> usual_place_of(const Slot& slot) const {
    std::map<std::string_view, const Occurrence*> distinct;
    for (const Occurrence& each : slot) distinct.try_emplace(each.text, &each);
    std::map<Place, std::size_t> votes;
    for (const auto& [text, first] : distinct) {
      std::map<Place, int> times;
      for (const Source& source : values_.at(text).sources) ++times[place_of(source)];
      for (const Source& source : sources_of(*first))
        votes[place_of(source)] += times[place_of(source)] == 1 ? 1 : 0;
    }
    const auto most = std::ranges::max_element(votes, {}, [](const auto& each) { return each.second; });
    if (most == votes.end() || most->second < 3 ||
        static_cast<double>(most->second) < least_share_from_one_place * static_cast<double>(distinct.size()))
      return std::nullopt;
    return most->first;
  }

  void carry(const Occurrence& occurrence, const Source& source) {
    const auto [known, is_new] =
        variables_.try_emplace({source.request, source.anchor}, recording_.variables.size());
    if (is_new) {
      recording_.variables.push_back({Variable::Sort::carried, std::string(occurrence.text), source.request,
                                      std::string(source.anchor)});
    }
    mark_use(recording_, occurrence, known->second);
  }

  Recording& recording_;
  std::vector<Slot> slots_;
  std::unordered_map<std::string_view, Value> values_;
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> variables_;
};

}  // namespace

void find_carried_values(Recording& recording, std::span<const std::string> replies) {
  CarriedValues(recording, replies).mark();
}

std::optional<std::string> value_in(std::string_view reply, const Variable& carried) {
  const std::size_t anchor = reply.find(carried.anchor);
  if (anchor == std::string_view::npos) return std::nullopt;
  reply.remove_prefix(anchor + carried.anchor.size());
  return std::string(reply.begin(), std::ranges::find_if_not(reply, is_in_value));
}

}  // namespace heapsoak::traffic
