#include "core/read/screening.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/random.h"

namespace nsnt {
namespace {

constexpr size_t kFewestRows = 20;
constexpr size_t kLeakSampleRows = 2'000;

// "PassengerId" and "passenger_id" both give passenger, id.
std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char letter : name) {
    if (absl::ascii_isalpha(letter)) {
      if (!absl::ascii_isalpha(previous) ||
          (absl::ascii_isupper(letter) && absl::ascii_islower(previous))) {
        words.emplace_back();
      }
      words.back() += absl::ascii_tolower(letter);
    }
    previous = letter;
  }
  return words;
}

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

// For a regression, the sample's targets as ranks, so that outliers do not decide.
std::vector<double> SampleTargets(const Dataset& data, const RowList& sample) {
  std::vector<double> targets;
  for (const RowIndex row : sample) targets.push_back(data.target[row]);
  if (data.schema.IsClassification()) return targets;
  std::vector<double> sorted = targets;
  std::ranges::sort(sorted);
  for (double& target : targets) {
    target = static_cast<double>(std::ranges::lower_bound(sorted, target) - sorted.begin());
  }
  return targets;
}

// How much the target changes from each row to the next, in `order`.
double Roughness(const std::vector<double>& targets, const RowList& order, bool classes) {
  double sum = 0;
  for (size_t i = 1; i < order.size(); ++i) {
    const double step = targets[order[i]] - targets[order[i - 1]];
    sum += classes ? static_cast<double>(step != 0) : step * step;
  }
  return sum;
}

}  // namespace

bool IsNumericIdentifier(std::string_view name, std::span<const double> cells) {
  const std::vector<std::string> words = WordsOf(name);
  if (words.empty() || cells.size() < kFewestRows) return false;
  const bool certain =
      IsAmong(words.back(), {"id", "uid", "identifier", "unnamed", "rowid", "rownames"}) ||
      words.front() == "id";
  if (!certain && !words.back().ends_with("id") &&
      !IsAmong(words.back(),
               {"index", "idx", "key", "no", "nr", "num", "number", "row", "serial"})) {
    return false;
  }
  if (!std::ranges::all_of(
          cells, [](double cell) { return IsMissing(cell) || cell == std::floor(cell); })) {
    return false;
  }
  std::vector<double> values;
  std::ranges::remove_copy_if(cells, std::back_inserter(values), IsMissing);
  const size_t present = values.size();
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (present < kFewestRows) return false;
  if (certain) return values.size() * 10 >= present * 9;
  // An "index" or a "number" may be a measure, unless it is dense or a long code of one length.
  const bool dense = values.back() - values.front() < 2 * static_cast<double>(present);
  const bool code = values.front() >= 1e4 && values.back() < 10 * values.front();
  return values.size() == present && (dense || code);
}

bool IsRepeatedIdentifier(const Feature& feature, std::span<const double> cells) {
  // With more rows for each value, it is more likely a kind of thing, such as a product's.
  constexpr size_t kMostRowsEach = 50;
  constexpr double kLeastCode = 1000;  // Under this a "number" may be a week's or a floor's.
  const std::vector<std::string> words = WordsOf(feature.name);
  if (words.empty()) return false;
  const bool certain = IsAmong(words.back(), {"id", "uid", "identifier", "customer", "client",
                                              "patient", "member"}) ||
                       words.front() == "id";
  if (!certain && !IsAmong(words.back(), {"key", "nbr", "no", "nr", "num", "number"})) return false;
  std::vector<double> values;
  std::ranges::remove_copy_if(cells, std::back_inserter(values), IsMissing);
  if (!std::ranges::all_of(values, [](double cell) { return cell == std::floor(cell); }))
    return false;
  const size_t present = values.size();
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values.size() >= kFewestRows && values.size() < present &&
         values.size() * kMostRowsEach >= present &&
         (certain || feature.IsCategorical() || values.back() >= kLeastCode);
}

bool CountsRows(std::span<const double> cells) {
  return cells.size() >= kFewestRows && (cells[0] == 0 || cells[0] == 1) &&
         std::ranges::adjacent_find(cells, [](double a, double b) { return b != a + 1; }) ==
             cells.end();
}

// Sorting by a leak leaves the target almost as smooth as sorting by the target itself.
std::vector<int> FindLeaks(const Dataset& data) {
  RowList sample = AllRows(data.RowCount());
  Random(0).Shuffle(sample);  // Ties must not keep the order of a file sorted by its target.
  sample.resize(std::min(sample.size(), kLeakSampleRows));
  const bool classes = data.schema.IsClassification();
  const std::vector<double> targets = SampleTargets(data, sample);
  const auto roughness_by = [&](const std::vector<double>& column) {
    RowList order = AllRows(sample.size());
    std::ranges::sort(order, {}, [&](RowIndex i) {
      const double cell = column[sample[i]];
      return std::pair(IsMissing(cell) ? std::numeric_limits<double>::infinity() : cell, i);
    });
    return Roughness(targets, order, classes);
  };
  const double least = roughness_by(data.target);
  const double chance = Roughness(targets, AllRows(sample.size()), classes);
  std::vector<int> leaks;
  if (sample.size() < kFewestRows || chance <= least + 10) return leaks;
  const double allowed = least * (classes ? 1 : 2) + (chance - least) * (classes ? 0.02 : 0.002);
  for (int feature = 0; feature < data.schema.FeatureCount(); ++feature) {
    if (roughness_by(data.table.columns[feature]) <= allowed) leaks.push_back(feature);
  }
  return leaks;
}

}  // namespace nsnt
