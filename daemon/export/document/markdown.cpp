#include <fmt/format.h>

#include <cctype>

#include "base/text.hpp"
#include "export/document/document.hpp"
#include "export/wording.hpp"

namespace heapsoak::doc {
namespace {

// An underscore inside a word is no emphasis, and is left alone so that names can be searched for.
std::string escape_inline(std::string_view raw) {
  const std::string text = wording::name(raw);
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool special = std::string_view("\\`*[]<>|&~#$").find(text[at]) != std::string_view::npos;
    // GitHub makes a link of a bare address.
    const bool starts_link =
        text.compare(at, 3, "://") == 0 || (at >= 3 && lowercase(text.substr(at - 3, 4)) == "www.");
    if (special || starts_link || (text[at] == '_' && !(is_word(at - 1) && is_word(at + 1)))) escaped += '\\';
    escaped += text[at];
  }
  return escaped;
}

// At the start of a line, spaces begin code, and a dash, a plus or a number begins a list.
std::string escape_line(std::string_view raw) {
  std::string text = escape_inline(trim(raw));
  const std::size_t at = text.find_first_not_of("0123456789");
  if (at != std::string::npos &&
      std::string_view(at == 0 ? "-+" : ".)").find(text[at]) != std::string_view::npos)
    text.insert(at, "\\");
  return text;
}

struct MarkdownWriter {
  std::string text;
  std::string level = "##";

  void paragraph(std::string_view content) { text += fmt::format("\n{}\n", escape_line(content)); }

  // Nothing in an indented block can end it.
  void code(std::string_view caption, const std::vector<std::string>& lines) {
    paragraph(caption);
    text += '\n';
    for (const std::string& line : lines) text += fmt::format("    {}\n", printable(line));
  }

  void write(const Blocks& blocks) {
    for (const Block& block : blocks) {
      if ((block.media & markdown) != 0)
        std::visit([this](const auto& each) { this->write(each); }, block.content);
    }
  }

  void write(const auto&) {}
  void write(const Sentence& sentence) { paragraph(sentence.text); }
  void write(const Stack& stack) { code(caption_of(stack), lines_of(stack)); }

  void write(const Verbatim& verbatim) { code(verbatim.caption + ':', split(verbatim.text, '\n')); }

  void write(const Items& items) {
    if (!items.lines.empty()) text += '\n';
    for (const std::string& item : items.lines) text += fmt::format("- {}\n", escape_line(item));
  }

  void write(const Sheet& whole) {
    const Sheet sheet = tidied(whole);
    if (sheet.alignment.empty()) return;
    text += '\n';
    for (const auto& row : sheet.rows) {
      for (const std::string& field : row) text += fmt::format("| {} ", escape_inline(field));
      text += "|\n";
      if (&row != &sheet.rows.front()) continue;
      for (const char side : sheet.alignment) text += side == 'r' ? "|--:" : "|---";
      text += "|\n";
    }
  }

  void write(const Section& section) {
    if (section.title.empty()) return write(section.blocks);
    text += fmt::format("\n{} {}{}{}\n", level, escape_inline(section.title),
                        section.label.empty() ? "" : ": ", section.label);
    if (!section.remark.empty()) paragraph(section.remark);
    level += '#';
    write(section.blocks);
    level.pop_back();
  }
};

}  // namespace

std::string as_markdown(const Document& document) {
  MarkdownWriter writer{fmt::format("# {}: {}\n", wording::job_title(document.run.record),
                                    escape_inline(document.verdict_line))};
  writer.write(document.blocks);
  return writer.text;
}

}  // namespace heapsoak::doc
