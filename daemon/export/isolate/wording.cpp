#include "export/isolate/wording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"

namespace heapsoak::isolate {
namespace {

constexpr std::size_t most_listed_steps = 8;

std::string_view noun_of(const Isolation& isolation) {
  return isolation.step_kind == StepKind::request
             ? "step"
             : step_kind_names.at(static_cast<std::size_t>(isolation.step_kind));
}

std::string_view whole_of(const Isolation& isolation) {
  return isolation.step_kind == StepKind::input ? "the other inputs" : "the rest of the load";
}

std::string listed(std::vector<std::string> names) {
  const std::size_t count = names.size();
  names.resize(std::min(count, most_listed_steps));
  return join(names, ", ") + (count > names.size() ? fmt::format(", and {} more", count - names.size()) : "");
}

std::string gain_of(const Amount& amount, const auto& format) {
  const std::string low = format(std::max(0.0, amount.low));
  const std::string high = format(amount.high);
  return low == high ? low : fmt::format("{} ({} to {})", format(amount.value), low, high);
}

std::string gains_of(const Cause& cause, const Isolation& isolation) {
  std::vector<std::string> gains;
  if (cause.bytes_per_repeat && cause.bytes_per_repeat->low > 0)
    gains.push_back(gain_of(*cause.bytes_per_repeat, format_bytes));
  if (cause.count_per_repeat && cause.count_per_repeat->low > 0)
    gains.push_back(fmt::format("{} of its {}", gain_of(*cause.count_per_repeat, format_number),
                                name_of(isolation.resource)));
  return join(gains, " and ");
}

std::string blame_of(const Isolation& isolation) {
  std::vector<std::string> confirmed;
  for (const Cause& cause : isolation.causes) {
    if (cause.is_confirmed()) confirmed.push_back(steps_of(cause));
  }
  if (confirmed.size() > 1)
    return fmt::format("{} things make it grow: {}.", confirmed.size(), join(confirmed, "; "));
  const Cause& cause = isolation.causes.front();
  return fmt::format("{}{} makes it grow, by {} a repeat.", steps_of(cause),
                     cause.steps.size() > 1 ? "," : "", gains_of(cause, isolation));
}

}  // namespace

std::string steps_of(const Cause& cause) { return join(cause.steps, ", then "); }

std::string headline_of(const Isolation& isolation) {
  switch (isolation.outcome) {
    case Outcome::level:
      return "It does not grow, so there is nothing to isolate.";
    case Outcome::undecided:
      return "Whether it grows is not known, and nothing is blamed.";
    case Outcome::fails_otherwise:
      return "It fails, but not by a leak, so nothing was searched for.";
    case Outcome::undivided:
      return "It grows, but its work could not be split into steps.";
    case Outcome::not_reproduced:
      return "It grows, but the replay does not grow as the soak did, so nothing is blamed.";
    case Outcome::by_itself:
      return "It grows even while it is given no work, so nothing is blamed.";
    case Outcome::everywhere:
      return fmt::format("It grows with {}s of every group that was tried, so no one {} is to blame.",
                         noun_of(isolation), noun_of(isolation));
    case Outcome::isolated:
      return blame_of(isolation);
    default:
      if (isolation.causes.empty() && !isolation.bounded.empty() && !isolation.is_interrupted)
        return "It grows in its soak, but all that was found to grow has also stopped. A longer --duration may pass.";
      if (!isolation.causes.empty() && isolation.causes.front().proof == Proof::rest_grows) {
        return fmt::format(
            "{} grows in a fresh process, but is not confirmed as what makes the workload grow.",
            steps_of(isolation.causes.front()));
      }
      return isolation.is_interrupted
                 ? "It grows, and the search was interrupted before it had proved a cause."
                 : "It grows, but no cause was proved.";
  }
}

std::vector<std::string> account_of(const Cause& cause, const Isolation& isolation) {
  if (cause.proof == Proof::no_reproducer)
    return {
        "Not confirmed: growth was seen with it, but no short sequence was shown to grow in a fresh process."};
  const std::string grows = fmt::format("a fresh process kept {} for each of {}", gains_of(cause, isolation),
                                        format_count(cause.repeats, "repeat"));
  std::vector<std::string> lines{
      cause.is_confirmed()
          ? fmt::format("Confirmed: {}, and another was level under {}.", grows, whole_of(isolation))
          : fmt::format("Not confirmed: {}, but {} was not shown to be level without it and to grow with it.",
                        grows, isolation.step_kind == StepKind::input ? "the set of inputs" : "the load")};
  if (cause.shrunk_input_bytes && cause.shrunk_input_bytes != cause.input_bytes)
    lines.push_back(fmt::format("It needs {} of the {}.", format_count(*cause.shrunk_input_bytes),
                                format_count(*cause.input_bytes, "byte")));
  if (isolation.step_kind != StepKind::request) return lines;
  lines.emplace_back(!cause.needs_new_values ? "Whether it needs new values each time is not known."
                     : *cause.needs_new_values
                         ? "It needs new values each time: the same ones again keep nothing."
                         : "It needs no new values.");
  if (cause.needs_early_leave != false && !cause.has_unread_bytes) {
    lines.emplace_back(cause.needs_early_leave
                           ? "It needs a client that leaves before the reply."
                           : "Its client leaves before the reply. Whether that is needed is not known.");
  }
  return lines;
}

std::vector<std::string> remarks_on(const Isolation& isolation) {
  std::vector<std::string> lines;
  if (!isolation.cleared.empty()) {
    const double percent = 100 * isolation.cleared_share.value_or(0);
    lines.push_back(fmt::format("Cleared, with under {:.0f}% of that growth together: {}.",
                                std::floor(percent) + 1, listed(isolation.cleared)));
  }
  if (!isolation.bounded.empty())
    lines.push_back(
        fmt::format("Growing at first and then level, as a cache is: {}.", listed(isolation.bounded)));
  lines.insert(lines.end(), isolation.notes.begin(), isolation.notes.end());
  return lines;
}

}  // namespace heapsoak::isolate
