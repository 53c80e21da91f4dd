#pragma once

#include <set>
#include <variant>

#include "analysis/result.hpp"
#include "record/explanation.hpp"

// What a job reports to people. Its text is plain, and each renderer escapes it in its own way.
namespace heapsoak::doc {

// The renderers that show a block.
enum Media : std::uint8_t {
  terminal = 1,
  markdown = 2,
  page = 4,
  off_page = terminal | markdown,
  files = markdown | page,
  everywhere = terminal | files
};

struct Sentence {
  std::string text;
  bool is_quiet = false;
  std::string links_to;  // the id of a section of the page
};

struct Items {
  std::vector<std::string> lines;
};

// Text that is never wrapped: a program's output, or something to paste, which the page can copy.
struct Verbatim {
  std::string caption;
  std::string text;
  bool is_to_paste = false;
};

struct Stack {
  std::string summary;
  std::vector<std::string> frames;  // innermost first
  bool is_open = false;             // on the page, which has every frame
  std::size_t most_lines = 6;
};

// Its lengths are shares of the longest.
struct Bar {
  double length = 0;
  double low = 0;
  double high = 0;
  std::size_t colour = 0;
};

// A column in which nothing is known is left out.
struct Sheet {
  std::vector<std::vector<std::string>> rows;  // the first has the headings
  std::string alignment;                       // 'l' or 'r' for each column, or 'b' for that of the bars
  std::map<std::size_t, Bar> bars;             // these two go by the row
  std::set<std::size_t> failed;
  bool may_lose_last_column = false;  // on a terminal that is too narrow for it
};

// Only the page has these.
struct Facts {
  std::vector<std::pair<const char*, std::string>> values;
};
struct Chart {
  std::string name;   // in page/main.js
  std::string cells;  // their places in the run, between commas
  std::string group;  // of those that zoom together
  std::string plot;   // in place of cells, the JSON that page/plots.js reads
};
struct ChartHint {};
struct Tile {
  std::string name;
  std::string tone;
  std::string state;
  std::string figures;
  std::string links_to;
};
struct Flames {
  std::vector<Site> sites;
};
struct Heaps {
  std::vector<explain::HeapPicture> pictures;
  std::vector<std::string> sites;  // in the order of their colours
};

struct Block;
using Blocks = std::vector<Block>;

enum class Form {
  plain,
  group,    // a terminal leaves its title out
  chapter,  // one of a job's answers
  finding,
  open,  // these two can be folded on the page
  folded
};

struct Section {
  Form form = Form::plain;
  std::string title;
  std::string remark;
  std::string label;  // a verdict, or a finding's kind
  std::string style;  // its classes on the page
  std::string id;
  std::string key;  // what a live page knows it by, whichever place it has
  Blocks blocks;
};

struct Block {
  using Content = std::variant<Sentence, Items, Verbatim, Stack, Sheet, Section, Facts, Chart, ChartHint,
                               Tile, Flames, Heaps>;

  template <typename Value>
    requires(!std::is_same_v<Value, Block>)
  Block(Value value, Media shown_in = everywhere) : content(std::move(value)), media(shown_in) {}

  Content content;
  Media media;
};

struct Document {
  const RunResult& run;
  std::string verdict_line;
  // The top of the page.
  std::string heading;
  std::string tone;
  std::string summary;
  std::string remark;
  Blocks headlines;

  Blocks blocks;
  bool is_live = false;  // its page goes on fetching itself
  std::string answer;    // that a job puts before each failure in junit.xml
};

// A width of 0 wraps nothing.
std::string as_text(const Blocks& blocks, std::size_t width);
std::string as_text(const Document& document, std::size_t width);
std::string as_markdown(const Document& document);
std::string as_html(const Document& document);

// That of the terminal on standard output, or else 100.
std::size_t terminal_width();

// For the renderers: with its bars in block characters, and without the columns that tell nothing.
Sheet tidied(const Sheet& sheet);
// A line for each frame, and for a long run in a library one.
std::vector<std::string> lines_of(const Stack& stack);
// The summary, with the user's own frame if that is not the innermost.
std::string caption_of(const Stack& stack);

}  // namespace heapsoak::doc
