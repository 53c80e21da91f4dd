#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "analysis/frames.hpp"
#include "base/text.hpp"
#include "export/document/document.hpp"
#include "export/wording.hpp"

namespace heapsoak::doc {
namespace {

// A number stays with its unit, and code between backticks is one word.
std::vector<std::string> unbroken_words(const std::string& paragraph) {
  std::vector<std::string> words;
  const bool has_pairs = std::ranges::count(paragraph, '`') % 2 == 0;
  for (const std::string& word : split(paragraph, ' ')) {
    const std::string last = words.empty() ? "" : words.back();
    const bool is_number = !last.empty() && last.find_first_not_of("0123456789.,") == std::string::npos;
    const bool goes_on = is_number || (has_pairs && std::ranges::count(last, '`') % 2 == 1);
    (goes_on ? words.back() += ' ' : words.emplace_back()) += word;
  }
  return words;
}

// Its first `names` columns, and those from `first` up to `end`.
std::string format_columns(const Sheet& sheet, std::size_t names, std::size_t first, std::size_t end) {
  const auto cut = [&](auto items) {
    items.resize(end);
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(names),
                items.begin() + static_cast<std::ptrdiff_t>(first));
    return items;
  };
  wording::Table rows(sheet.rows.size());
  std::ranges::transform(sheet.rows, rows.begin(), cut);
  return format_table(rows, cut(sheet.alignment));
}

bool fits(const std::string& lines, std::size_t width) {
  return width == 0 || std::ranges::all_of(split(lines, '\n'), [&](const std::string& line) {
           return std::cmp_less_equal(
               std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; }), width);
         });
}

struct TextWriter {
  std::size_t width = 0;
  std::string text;
  std::string indent;
  bool follows_title = false;

  void line(std::string_view content) {
    text += fmt::format("{}{}\n", indent, content);
    follows_title = false;
  }

  // Only between the parts of the outermost level.
  void gap() {
    if (indent.empty() && !text.empty() && !text.ends_with("\n\n") && !follows_title) text += '\n';
  }

  // Its further lines are indented by two.
  void paragraph(std::string_view content) {
    for (const std::string& part : split(content, '\n')) {
      std::string filled;
      for (const std::string& word : unbroken_words(part)) {
        if (width > 0 && indent.size() + filled.size() + word.size() > width && !trim(filled).empty()) {
          filled.pop_back();
          line(std::exchange(filled, "  "));
        }
        filled += word + ' ';
      }
      filled.pop_back();
      line(filled);
    }
  }

  void write(const Blocks& blocks) {
    for (const Block& block : blocks) {
      if ((block.media & terminal) != 0)
        std::visit([this](const auto& each) { this->write(each); }, block.content);
    }
  }

  void write(const auto&) {}
  void write(const Sentence& sentence) { paragraph(sentence.text); }

  void write(const Items& items) {
    if (!items.lines.empty()) gap();
    for (const std::string& item : items.lines) paragraph("- " + item);
  }

  void write(const Verbatim& verbatim) {
    paragraph(verbatim.caption + ':');
    for (const std::string& each : split(verbatim.text, '\n')) line("    " + each);
  }

  void write(const Stack& stack) {
    paragraph(caption_of(stack));
    for (const std::string& each : lines_of(stack)) line("   " + each);
  }

  // One that is too wide goes on below, under the columns that name its rows.
  void write(const Sheet& whole) {
    const Sheet sheet = tidied(whole);
    std::size_t columns = sheet.alignment.size();
    const std::size_t names = std::min<std::size_t>(columns, sheet.alignment.starts_with("ll") ? 2 : 1);
    if (whole.may_lose_last_column && !fits(format_table(sheet.rows, sheet.alignment), width)) --columns;
    for (std::size_t first = names, end = 0; end < columns; first = end) {
      end = columns;
      while (end > first + 1 && !fits(format_columns(sheet, names, first, end), width)) --end;
      gap();
      text += format_columns(sheet, names, first, end);
      follows_title = false;
      gap();
    }
  }

  void write(const Section& section) {
    const std::string title = wording::name(section.title);
    if (!title.empty()) gap();
    if (section.form == Form::chapter) {
      paragraph(fmt::format("== {}. {}", title, wording::name(section.remark)));
    } else if (section.form != Form::group && !title.empty()) {
      paragraph(fmt::format("{}:{}{}", title, section.label.empty() ? "" : " ", section.label));
      follows_title = true;
    }
    const std::string outer = std::exchange(indent, section.form >= Form::finding ? indent + "  " : indent);
    write(section.blocks);
    indent = outer;
  }
};

std::string in_block_characters(const Bar& bar) {
  constexpr double eighths_of_longest = 10 * 8;
  constexpr std::array<const char*, 8> ends{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long eighths = std::max(1L, std::lround(bar.length * eighths_of_longest));
  return join(std::vector<std::string>(eighths / 8, "█"), "") + ends.at(eighths % 8);
}

}  // namespace

Sheet tidied(const Sheet& sheet) {
  Sheet shown{wording::Table(sheet.rows.size()), "", sheet.bars, sheet.failed};
  for (std::size_t column = 0; column < sheet.alignment.size(); ++column) {
    std::vector<std::string> fields(sheet.rows.size());
    for (std::size_t row = 0; row < fields.size(); ++row) {
      const bool is_bar = sheet.alignment[column] == 'b' && sheet.bars.contains(row);
      fields[row] =
          is_bar ? in_block_characters(sheet.bars.at(row)) : wording::name(sheet.rows[row].at(column));
    }
    const auto is_known = [](const std::string& field) { return !field.empty() && field != "-"; };
    if (std::ranges::none_of(std::span(fields).subspan(1), is_known)) continue;
    shown.alignment += sheet.alignment[column];
    for (std::size_t row = 0; row < fields.size(); ++row) shown.rows[row].push_back(fields[row]);
  }
  return shown;
}

std::vector<std::string> lines_of(const Stack& stack) {
  std::vector<std::string> lines;
  std::size_t left = stack.frames.size();
  for (const FoldedFrame& each : fold_frames(stack.frames, stack.most_lines)) {
    if (lines.size() == stack.most_lines) break;
    left -= each.frames;
    lines.push_back(each.frames > 1
                        ? fmt::format("from {} frames in {}", each.frames, wording::name(each.text))
                        : (lines.empty() ? "in   " : "from ") + wording::name(each.text));
  }
  if (left > 0) lines.push_back("and " + format_count(left, "more caller"));
  return lines;
}

std::string caption_of(const Stack& stack) {
  if (stack.frames.empty() || first_own_frame(stack.frames) == stack.frames.front()) return stack.summary;
  return fmt::format("{} For {}:", stack.summary, wording::name(first_own_frame(stack.frames)));
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

std::string as_text(const Blocks& blocks, std::size_t width) {
  TextWriter writer{width};
  writer.write(blocks);
  return printable(writer.text);
}

std::string as_text(const Document& document, std::size_t width) {
  TextWriter writer{width};
  writer.write(document.blocks);
  writer.gap();
  writer.paragraph("Verdict: " + document.verdict_line);
  return printable(writer.text);
}

}  // namespace heapsoak::doc
