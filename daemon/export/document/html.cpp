#include <fmt/format.h>

#include <cmath>
#include <kainjow/mustache.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "analysis/frames.hpp"
#include "base/text.hpp"
#include "export/chart_data.hpp"
#include "export/document/document.hpp"
#include "export/document/flame_graph.hpp"
#include "export/page_files.hpp"
#include "export/wording.hpp"

// The blocks become a tree, so that the library escapes all text.
namespace heapsoak::doc {
namespace {

using Node = pugi::xml_node;

constexpr std::size_t line_colours = 7;  // the last is grey

void add_text(Node parent, std::string_view text) {
  if (!text.empty()) parent.append_child(pugi::node_pcdata).set_value(printable(text).c_str());
}

// An empty attribute is left out.
Node add(Node parent, const char* tag,
         const std::vector<std::pair<const char*, std::string>>& attributes = {},
         std::string_view text = "") {
  const Node element = parent.append_child(tag);
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) Node(element).append_attribute(name) = printable(value).c_str();
  }
  add_text(element, text);
  return element;
}

// What stands between backticks is code. They stay, since they may be part of a name.
void add_prose(Node parent, std::string_view text) {
  const std::vector<std::string> parts = split(text, '`');
  if (parts.size() % 2 == 0) return add_text(parent, text);
  for (std::size_t index = 0; index < parts.size(); index += 2) {
    if (index > 0) add(parent, "code", {}, '`' + parts[index - 1] + '`');
    add_text(parent, parts[index]);
  }
}

void add_marked(Node parent, std::string_view state) {
  const Node bold = add(parent, "b");
  add(bold, "span", {{"class", "mark"}, {"aria-hidden", "true"}});
  add_text(bold, state);
}

void write(Node parent, const Blocks& blocks);

void write(Node parent, const Sentence& sentence) {
  const Node paragraph = add(parent, "p", {{"class", sentence.is_quiet ? "quiet" : ""}});
  if (sentence.links_to.empty()) return add_prose(paragraph, sentence.text);
  add(paragraph, "a", {{"href", "#" + sentence.links_to}}, sentence.text);
}

void write(Node parent, const Items& items) {
  const Node list = add(parent, "ul");
  for (const std::string& line : items.lines) add_prose(add(list, "li"), line);
}

void write(Node parent, const Verbatim& verbatim) {
  add(parent, "p", {{"class", "quiet"}}, verbatim.caption + ':');
  const Node box = verbatim.is_to_paste ? add(parent, "div", {{"class", "command"}}) : parent;
  add(box, "pre", {}, verbatim.text);
  if (verbatim.is_to_paste) add(box, "button", {{"type", "button"}}, "Copy");
}

void write(Node parent, const Stack& stack) {
  const Node details =
      add(parent, "details",
          {{"class", "stack"},
           {"open", stack.is_open ? "open" : ""},
           {"data-key", std::to_string(std::hash<std::string>()(join(stack.frames, "\n")))}});
  const Node summary = add(details, "summary", {}, stack.summary + ' ');
  if (!stack.frames.empty()) add(summary, "code", {}, first_own_frame(stack.frames));
  const Node list = add(details, "ul");
  for (const std::string& frame : stack.frames)
    add(add(list, "li", {}, &frame == &stack.frames.front() ? "in " : "from "), "code", {}, frame);
}

void write(Node parent, const Sheet& whole) {
  const Sheet sheet = tidied(whole);
  if (sheet.alignment.empty()) return;
  const Node table = add(add(parent, "div", {{"class", "sheet"}, {"tabindex", "0"}}), "table");
  const std::array parts{add(table, "thead"), add(table, "tbody")};
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    const Node line =
        add(parts.at(row == 0 ? 0 : 1), "tr", {{"class", sheet.failed.contains(row) ? "fail" : ""}});
    for (std::size_t column = 0; column < sheet.alignment.size(); ++column) {
      const char side = sheet.alignment[column];
      const Node field = add(line, row == 0 ? "th" : "td",
                             {{"class", side == 'r' ? "right" : ""}, {"data-heading", sheet.rows[0][column]}},
                             side == 'b' ? "" : sheet.rows[row][column]);
      if (side != 'b' || !sheet.bars.contains(row)) continue;
      const Bar& bar = sheet.bars.at(row);
      const Node track = add(field, "span", {{"class", "track"}});
      add(track, "span",
          {{"class", "bar"},
           {"style",
            fmt::format("width:{:.2f}%;--ink:var(--line-{})", 100 * bar.length, bar.colour % line_colours)}});
      add(track, "span",
          {{"class", "whisker"},
           {"style", fmt::format("left:{:.2f}%;right:{:.2f}%", 100 * bar.low, 100 - 100 * bar.high)}});
    }
  }
}

void write(Node parent, const Section& section) {
  const bool folds = section.form >= Form::open;
  const bool is_finding = section.form == Form::finding;
  const char* tag = folds ? "details" : is_finding ? "article" : section.title.empty() ? "div" : "section";
  const Node own = add(parent, tag,
                       {{"class", section.form == Form::chapter ? "chapter" : section.style},
                        {"id", section.id},
                        {"data-key", section.key},
                        {"open", section.form == Form::open ? "open" : ""}});
  if (!section.title.empty()) {
    const Node title = add(own, folds ? "summary" : parent == parent.root() ? "h2" : "h3");
    if (is_finding) add(title, "span", {{"class", "label"}}, section.label);
    add_text(title, section.label.empty() ? section.title
                    : is_finding          ? ' ' + section.title
                                          : section.title + ' ');
    if (!is_finding && !section.label.empty()) add_marked(title, section.label);
  }
  if (!section.remark.empty()) write(own, Sentence{section.remark});
  write(own, section.blocks);
}

void write(Node parent, const Facts& facts) {
  const Node list = add(parent, "dl");
  for (const auto& [name, value] : facts.values) {
    const Node fact = add(list, "div", {{"data-key", name}});
    add(fact, "dt", {}, name);
    add(fact, "dd", {}, value);
  }
}

void write(Node parent, const Chart& chart) {
  add(parent, "figure",
      {{"data-chart", chart.name},
       {"data-cells", chart.cells},
       {"data-group", chart.group},
       {"data-plot", chart.plot}});
}

void write(Node parent, const ChartHint&) {
  if (!parent.root()
           .find_node([](Node each) { return each.attribute("id").value() == std::string_view("hint"); })
           .empty())
    return;
  add(add(parent, "noscript"), "p", {}, "The charts need JavaScript.");
  add(parent, "p", {{"class", "quiet"}, {"id", "hint"}, {"hidden", "hidden"}},
      "Point at a chart for its values, drag across it to zoom, and double-click to zoom out. Or reach it with Tab, "
      "and use the arrow keys, + and −. Click a name below it to hide that line.");
}

void write(Node parent, const Tile& tile) {
  const Node link = add(
      parent, "a", {{"class", "tile " + tile.tone}, {"href", "#" + tile.links_to}, {"data-key", tile.name}});
  add(link, "span", {}, tile.name);
  add_marked(link, tile.state);
  add(link, "span", {{"class", "quiet"}}, tile.figures);
}

void write(Node parent, const Flames& flames) {
  const Node whole = add(parent, "div", {{"class", "sites"}});
  Node graph =
      add(whole, "div",
          {{"class", "flames"}, {"role", "group"}, {"aria-label", "Flame graph of the stacks above"}});
  std::size_t rows = 0;
  for (const FlameBox& box : flame_graph(flames.sites)) {
    rows = std::max(rows, box.depth + 1);
    const std::string growth =
        fmt::format("{}, {:.0f}% of the growth",
                    wording::site_amount(flames.sites.front().kind, box.growth_bytes), 100 * box.width);
    const Node span = add(graph, "span",
                          {{"class", box.allocates ? "allocates" : ""},
                           {"style", fmt::format("--depth:{};left:{:.3f}%;width:{:.3f}%", box.depth,
                                                 100 * box.start, 100 * box.width)},
                           {"tabindex", "0"},
                           {"data-key", box.frame},
                           {"title", box.frame + ": " + growth}},
                          box.frame);
    add(span, "small", {}, growth);
  }
  graph.append_attribute("style") = fmt::format("--rows:{}", rows).c_str();
  write(whole,
        Sentence{
            "Each box stands on its caller, and is as wide as its growth. The boxes in full colour allocate. "
            "Tap one, or reach it with Tab, to read all of it.",
            true});
}

// One path for each colour and fullness, in which a square is as high as it is full.
void draw(Node parent, const explain::HeapPicture& picture, std::int64_t bytes_of_largest_square) {
  constexpr std::array<double, explain::HeapPicture::fullest + 1> heights{0, 0.2, 0.4, 0.65, 0.9};
  // A square of fewer bytes is smaller, so that all pictures have one scale.
  const auto columns = static_cast<std::size_t>(std::lround(
      32 * std::sqrt(bytes_of_largest_square / std::max<std::int64_t>(1, picture.bytes_of_square))));
  std::map<std::pair<bool, char>, std::string> outlines;
  for (std::size_t square = 0; square < std::min(picture.sites.size(), picture.fullness.size()); ++square) {
    const char colour =
        picture.sites[square] >= '0' && picture.sites[square] <= '5' ? picture.sites[square] : '6';
    const double height =
        heights[std::clamp(picture.fullness[square] - '0', 0, explain::HeapPicture::fullest)];
    outlines[{false, colour}] += fmt::format("M{} {}h.9v.9h-.9z", square % columns, square / columns);
    if (height > 0)
      outlines[{true, colour}] +=
          fmt::format("M{} {}.9h.9v-{}h-.9z", square % columns, square / columns, height);
  }
  const std::string caption =
      fmt::format("After {}: {}", format_seconds(picture.seconds), wording::bytes(picture.resident_bytes));
  const Node figure = add(parent, "figure");
  add(figure, "figcaption", {}, caption);
  const Node image =
      add(figure, "svg",
          {{"viewBox", fmt::format("0 0 {} {}", columns, (picture.sites.size() + columns - 1) / columns)},
           {"role", "img"},
           {"aria-label", caption}});
  for (const auto& [kind, outline] : outlines)
    add(image, "path",
        {{"class", kind.first ? "blocks" : "page"},
         {"style", fmt::format("fill:var(--line-{})", kind.second)},
         {"d", outline}});
}

void write(Node parent, const Heaps& heaps) {
  write(
      parent,
      Sentence{
          "They are in order of address, and all pictures have one scale. A square is filled as far as it is in use. "
          "Sites that share squares colour them in turn, by their bytes.",
          true});
  const Node pictures = add(parent, "div", {{"class", "heaps"}});
  const std::int64_t largest =
      std::ranges::max(heaps.pictures, {}, &explain::HeapPicture::bytes_of_square).bytes_of_square;
  for (const explain::HeapPicture& picture : heaps.pictures)
    draw(pictures, picture, std::max<std::int64_t>(1, largest));
  const Node key = add(parent, "ul", {{"class", "key"}});
  for (std::size_t site = 0; site <= heaps.sites.size(); ++site) {
    const bool is_rest = site == heaps.sites.size();
    add(add(key, "li", {{"style", fmt::format("--ink:var(--line-{})", is_rest ? line_colours - 1 : site)}}),
        "code", {}, is_rest ? "other sites, or no block at all" : heaps.sites[site]);
  }
}

void write(Node parent, const Blocks& blocks) {
  for (const Block& block : blocks) {
    if ((block.media & page) != 0) std::visit([&](const auto& each) { write(parent, each); }, block.content);
  }
}

std::string markup_of(const Blocks& blocks) {
  pugi::xml_document tree;
  write(tree, blocks);
  std::ostringstream text;
  tree.save(text, "", pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return text.str();
}

}  // namespace

std::string as_html(const Document& document) {
  using Value = kainjow::mustache::data;
  const RunRecord& run = document.run.record;
  const std::string config = run.plan->config_file.filename();
  const Value view(
      kainjow::mustache::object{{"job", wording::job_title(run)},
                                {"heading", document.heading},
                                {"tone", document.tone},
                                {"summary", printable(document.summary)},
                                {"remark", document.remark},
                                {"config", config.empty() ? Value(false) : Value(printable(config))},
                                {"started_at", printable(run.started_at)},
                                {"live", document.is_live},
                                {"elapsed", fmt::format("{:.0f}", to_seconds(run.elapsed))},
                                {"headlines", markup_of(document.headlines)},
                                {"blocks", markup_of(document.blocks)},
                                {"style", std::string(page_files::style)},
                                {"chart_library", std::string(page_files::chart_library)},
                                {"script", std::string(page_files::script)}});
  std::string text = kainjow::mustache::mustache(std::string(page_files::html_template)).render(view);
  // The data is megabytes, of which the template engine would make several copies.
  constexpr std::string_view opening = R"(<script type="application/json" id="chart-data">)";
  text.insert(text.find(opening) + opening.size(),
              run.job == JobKind::compare ? "[]" : chart_data(document.run));
  return text;
}

}  // namespace heapsoak::doc
