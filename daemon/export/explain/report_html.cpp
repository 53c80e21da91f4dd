#include "export/explain/reports.hpp"

#include <fmt/format.h>

#include "export/explain/wording.hpp"
#include "export/page_files.hpp"
#include "export/page_parts.hpp"

namespace heapsoak::explain {
namespace {

using template_values::List;
using template_values::Object;
using template_values::text;
using template_values::texts;

constexpr std::size_t squares_in_a_row = 32;

// The last colour is grey.
std::string colour_of(char site) { return site >= '0' && site <= '5' ? std::string(1, site) : "6"; }

// One path for each colour and fullness, in which a square is as high as it is full.
Object picture_view(const HeapPicture& picture) {
  constexpr std::array<double, HeapPicture::fullest + 1> heights{0, 0.2, 0.4, 0.65, 0.9};
  std::map<std::string, std::string> pages;
  std::map<std::string, std::string> blocks;
  for (std::size_t square = 0; square < std::min(picture.sites.size(), picture.fullness.size()); ++square) {
    const std::size_t column = square % squares_in_a_row;
    const std::size_t row = square / squares_in_a_row;
    const std::string colour = colour_of(picture.sites[square]);
    pages[colour] += fmt::format("M{} {}h.9v.9h-.9z", column, row);
    const double height = heights[std::clamp(picture.fullness[square] - '0', 0, HeapPicture::fullest)];
    if (height > 0) blocks[colour] += fmt::format("M{} {}.9h.9v-{}h-.9z", column, row, height);
  }
  List paths;
  for (const auto& [kind, outlines] : {std::pair("page", &pages), {"blocks", &blocks}}) {
    for (const auto& [colour, outline] : *outlines)
      paths.emplace_back(Object{{"kind", kind}, {"colour", colour}, {"outline", outline}});
  }
  return {{"caption", fmt::format("After {}: {}", format_seconds(picture.seconds),
                                  wording::bytes(picture.resident_bytes))},
          {"scale", fmt::format("a square is {}", wording::bytes(picture.bytes_of_square))},
          {"height", std::to_string((picture.sites.size() + squares_in_a_row - 1) / squares_in_a_row)},
          {"paths", paths}};
}

Object explanation_view(const Explanation& explanation, const CellResult* cell) {
  List sections;
  for (const Section& section : sections_of(explanation)) {
    List suspects;
    for (const Suspect& suspect : section.suspects)
      suspects.emplace_back(Object{{"summary", text(suspect.summary)},
                                   {"is_first", suspects.empty()},
                                   {"frames", texts(suspect.frames)}});
    sections.emplace_back(Object{{"title", text(section.heading)}, {"suspects", suspects}});
  }
  List pictures;
  for (const HeapPicture& picture : explanation.pictures) pictures.emplace_back(picture_view(picture));
  List legend;
  for (const std::vector<std::string>& frames : explanation.pictured_sites)
    legend.emplace_back(Object{{"colour", std::to_string(legend.size())},
                               {"label", text(label_of(frames, explanation.pictured_sites))}});
  legend.emplace_back(Object{{"colour", "6"}, {"label", "other sites, or no block at all"}});
  return {{"name", text(explanation.workload + " on " + explanation.allocator)},
          {"headline", text(headline_of(explanation, cell))},
          {"sections", sections},
          {"has_pictures", !pictures.empty()},
          {"pictures", pictures},
          {"legend", legend},
          {"remarks", texts(remarks_on(explanation, cell))}};
}

}  // namespace

std::string render_html(const ExplainResult& result) {
  List explanations;
  for (const Explanation& each : result.explanations)
    explanations.emplace_back(explanation_view(each, result.cell_of(each)));
  const std::string summary =
      explanations.size() == 1
          ? headline_of(result.explanations.front(), result.cell_of(result.explanations.front()))
          : wording::tally(result.run) + ".";
  return page_parts::render_page(page_files::explain_template,
                                 {{"command", "explain"},
                                  {"heading", text(name_of(result.run.verdict))},
                                  {"summary", text(summary)},
                                  {"has_several", explanations.size() > 1},
                                  {"explanations", explanations}},
                                 without_guesses(result), true);
}

}  // namespace heapsoak::explain
