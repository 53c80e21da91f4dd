#include "export/findings/sentences.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/kinds/process.hpp"
#include "base/text.hpp"

namespace heapsoak::wording {
namespace {

// In the order of Grown.
constexpr std::array<std::string_view, 13> things_grown{"live bytes",
                                                        "the low points of live bytes",
                                                        "the number of live blocks",
                                                        "the resident size",
                                                        "linear memory",
                                                        "the touched part of linear memory",
                                                        "what the allocator holds beyond live bytes",
                                                        "resident memory outside the allocator",
                                                        "the stacks",
                                                        "shared memory",
                                                        "the pages copied since a fork",
                                                        "what its runtime's heap holds after a collection",
                                                        "class metadata"};

// In the order of GrowthCause. Each may name `cause_bytes`.
constexpr std::array<std::string_view, 9> causes_of_growth{
    "",
    "It comes in steps, as a container grows.",
    "Ever more of the blocks that are already allocated gets touched.",
    "It is touching blocks that are already allocated, and they do not fit its memory limit.",
    "That includes {} that is swapped out.",
    "It is in processes that come and go.",
    "This cell has no counts to say why.",
    "So does the most that is live at once.",
    "They still share {}."};

std::string joined_sentences(std::vector<std::string> sentences) {
  std::erase(sentences, "");
  return join(sentences, " ");
}

std::string pace_of(const Finding& finding) {
  const GrowthFigures& growth = *finding.growth;
  const bool is_count = growth.what == Grown::resource || growth.what == Grown::live_blocks;
  const auto rate = is_count ? format_number : format_bytes;
  const auto amount = [&](double value) { return rate(std::round(value)); };
  const double gain = growth.to - growth.from;
  const std::string length =
      growth.calls ? format_count(std::llround(*growth.calls), "call") : format_seconds(growth.seconds);
  // Rounded to three digits, the two ends of a small rise would not give it.
  std::string span = !is_count && gain > 0 && gain < growth.from / 4
                         ? fmt::format("{} in {}, to {}", amount(gain), length, amount(growth.to))
                         : fmt::format("from {} to {} in {}", amount(growth.from), amount(growth.to), length);
  // At its limit a count has been level for some of the time.
  if (gain <= 0 || growth.seconds <= 0 || (is_count && finding.seconds_to_limit == 0)) return span;
  return fmt::format("by {}{} an hour: {}", growth.calls ? rate(gain / *growth.calls) + " a call, or " : "",
                     rate(gain / growth.seconds * 3600), span);
}

std::string headline_of(const Finding& finding) {
  const GrowthFigures& growth = *finding.growth;
  std::string rise =
      fmt::format("{}{} rose {}{}.",
                  growth.is_of_all_processes ? "over all its processes, "
                  : finding.process.empty()  ? ""
                                             : fmt::format("in {}, ", finding.process),
                  growth.what == Grown::resource ? name_of(finding.resource)
                                                 : things_grown.at(static_cast<std::size_t>(growth.what)),
                  pace_of(finding),
                  growth.is_remainder ? ", other causes aside"
                  : growth.swings     ? ", swings aside"
                                      : "");
  rise.front() = static_cast<char>(std::toupper(rise.front()));
  std::vector<std::string> sentences{
      finding.before_restart ? "Before a restart:" : "",
      finding.is_hidden_by_noise ? "Found earlier, and not ruled out by the noisier samples since:" : "",
      rise,
      fmt::format(fmt::runtime(causes_of_growth.at(static_cast<std::size_t>(growth.cause))),
                  format_bytes(growth.cause_bytes))};
  if (!growth.pile_up.empty())
    sentences.push_back((growth.what == Grown::shared ? "It is in " : "What piles up is ") +
                        (growth.pile_up == PileUp::thread_stacks ? "stacks" : growth.pile_up) + '.');
  for (const Part other : growth.further_resources)
    sentences.push_back(fmt::format("Its {} keep rising too.", name_of(other)));
  return joined_sentences(sentences);
}

std::string limit_of(const Finding& finding) {
  const GrowthFigures& growth = *finding.growth;
  if (!growth.limit || !finding.seconds_to_limit) return "";
  const std::string limit = (growth.what == Grown::resource ? format_number : format_bytes)(*growth.limit);
  if (*finding.seconds_to_limit == 0) return fmt::format("The limit of {} has been reached.", limit);
  const std::string lead =
      growth.is_curved ? "It follows a curve, on which the"
      : growth.cost_bytes_per_hour
          ? fmt::format("In all it gains {} an hour, so the", format_bytes(*growth.cost_bytes_per_hour))
          : "The";
  return fmt::format("{} {}limit of {} would be reached in {}.", lead,
                     growth.is_runtimes_limit ? "runtime's own " : "", limit,
                     format_seconds(*finding.seconds_to_limit));
}

}  // namespace

FindingSentences sentences_of(const Finding& finding) {
  if (!finding.growth) return {finding.message};
  FindingSentences sentences{.headline = headline_of(finding), .limit = limit_of(finding)};
  std::vector<std::string> piles;
  for (const Pile& pile : finding.growth->piles) {
    // Small ones are the noise of blocks that come and go.
    if (!pile.type.empty() || 20 * pile.bytes >= finding.growth->piles.front().bytes)
      piles.push_back(describe(pile));
  }
  if (!piles.empty())
    sentences.piles =
        fmt::format("What piled up in {}: {}.", format_age(finding.growth->piles_span_ms), join(piles, "; "));
  if (finding.forecast.empty()) return sentences;
  const SizeForecast& size = finding.forecast.back();
  sentences.forecast =
      fmt::format("At ten times its age, which is {}, its whole size would likely be {} ({} to {}).",
                  format_seconds(size.seconds), format_bytes(size.likely), format_bytes(size.low),
                  format_bytes(size.high));
  return sentences;
}

std::string message_of(const Finding& finding) {
  const FindingSentences sentences = sentences_of(finding);
  return joined_sentences({sentences.headline, sentences.piles, sentences.limit});
}

}  // namespace heapsoak::wording
