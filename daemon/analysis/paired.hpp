#pragma once

#include <optional>
#include <vector>

// The comparison behind every experiment. It takes one figure for each pair of runs that met the same noise.
namespace heapsoak::paired {

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

enum class Method {
  ratios,       // positive figures, whose noise multiplies: a trimmed geometric mean
  differences,  // of either sign: a trimmed mean
  ranks         // a median, whose interval assumes nothing about the noise and needs more pairs
};

// Nothing if there are too few figures.
std::optional<Estimate> estimate(std::vector<double> figures, double confidence = 0.95,
                                 Method method = Method::ratios);

// It asks about a rise unless `bar` is below `floor`, and then about a fall.
struct Question {
  double bar = 0;    // a change that matters reaches this
  double floor = 1;  // and is beyond doubt past this
  double confidence = 0.99;
  Method method = Method::ratios;
};

// `same` is shown, too: a change that reaches the bar is ruled out.
enum class Answer { different, same, not_known };

Answer compare(const std::vector<double>& figures, const Question& question);

}  // namespace heapsoak::paired
