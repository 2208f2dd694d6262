#include "core/read/screening.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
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

bool HasWord(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(WordsOf(name), [&](const auto& word) { return IsAmong(word, words); });
}

std::vector<double> PresentCells(std::span<const double> cells) {
  std::vector<double> values;
  std::ranges::remove_copy_if(cells, std::back_inserter(values), IsMissing);
  return values;
}

bool AreWhole(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
}

// As in customerid, but not in paid or valid.
bool EndsInId(std::string_view word) {
  return word.ends_with("id") && !word.ends_with("aid") && !word.ends_with("lid") &&
         !IsAmong(word, {"bid", "acid", "fluid", "liquid", "lipid", "grid"});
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

// The Gini impurity of classes or the variance of numbers, times their count.
double ImpurityOf(const std::vector<double>& targets, bool classes) {
  if (targets.empty()) return 0;
  std::map<double, double> counts;
  double sum = 0;
  double squares = 0;
  for (const double target : targets) {
    squares += classes ? 2 * counts[target]++ + 1 : target * target;
    sum += target;
  }
  const auto rows = static_cast<double>(targets.size());
  return classes ? rows - squares / rows : squares - sum * sum / rows;
}

}  // namespace

bool IsNumericIdentifier(std::string_view name, std::span<const double> cells) {
  const std::vector<std::string> words = WordsOf(name);
  if (words.empty() || cells.size() < kFewestRows) return false;
  const bool certain =
      IsAmong(words.back(), {"id", "uid", "identifier", "unnamed", "rowid", "rownames"}) ||
      words.front() == "id";
  if (!certain && !EndsInId(words.back()) && !HasWord(name, {"id", "nr", "nbr"}) &&
      !IsAmong(words.back(),
               {"index", "idx", "key", "no", "nr", "num", "number", "row", "serial"})) {
    return false;
  }
  std::vector<double> values = PresentCells(cells);
  if (!AreWhole(values)) return false;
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
  // Numbers under a longer name, such as months_as_customer, measure the person.
  const bool person = IsAmong(words.back(), {"customer", "client", "patient", "member"}) &&
                      (words.size() == 1 || feature.IsCategorical());
  const bool certain =
      person || IsAmong(words.back(), {"id", "uid", "identifier"}) || words.front() == "id";
  if (!certain && !IsAmong(words.back(), {"key", "nbr", "no", "nr", "num", "number"})) return false;
  std::vector<double> values = PresentCells(cells);
  if (!AreWhole(values)) return false;
  const size_t present = values.size();
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values.size() >= kFewestRows && values.size() < present &&
         values.size() * kMostRowsEach >= present &&
         (certain || feature.IsCategorical() || values.back() >= kLeastCode);
}

bool IsInStrictOrder(std::span<const double> cells) {
  const std::vector<double> values = PresentCells(cells);
  return values.size() >= kFewestRows && AreWhole(values) &&
         (std::ranges::adjacent_find(values, std::greater_equal<>()) == values.end() ||
          std::ranges::adjacent_find(values, std::less_equal<>()) == values.end());
}

// A sorted sample of a measure has ties where it is dense, and steps that vary as much as their
// mean. A counter has neither, or else it is a long number of one length, or has a telling name.
bool CountsRows(std::string_view name, std::span<const double> cells) {
  constexpr double kRowsPerStepWithTies = 8;
  constexpr double kEvenVariation = 0.7;
  constexpr double kLeastLongNumber = 1e6;
  if (!IsInStrictOrder(cells)) return false;
  std::vector<double> values = PresentCells(cells);
  std::ranges::sort(values);
  std::vector<double> steps(values.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = values[i + 1] - values[i];
  const auto count = static_cast<double>(steps.size());
  const double mean = (values.back() - values.front()) / count;
  const double variation = std::sqrt(std::max(0.0, ImpurityOf(steps, false)) / count) / mean;
  std::ranges::sort(steps);
  return kRowsPerStepWithTies * steps[steps.size() / 2] <= count || variation < kEvenVariation ||
         (values.front() >= kLeastLongNumber && values.back() < 10 * values.front()) ||
         HasWord(name, {"id", "index", "key", "nbr", "no", "nr", "num", "number", "ref", "row",
                        "seq", "serial"});
}

Padded ReadPadding(std::string_view name, const Padding& padding) {
  constexpr size_t kWidestCount = 3;    // As for months and days of the year.
  constexpr size_t kNarrowestCode = 5;  // Four digits may be a time of day or an amount.
  constexpr double kSmallCount = 100;   // Counts reach below this, however wide their column.
  const bool repeats =
      std::cmp_less(padding.rows, kFewestRows) || padding.distinct * 10 < padding.rows * 9;
  if (HasWord(name, {"zip", "zipcode", "postal", "postcode", "plz", "code", "fips"})) {
    return repeats ? Padded::kCodes : Padded::kIdentifiers;
  }
  const size_t width = padding.example.size();
  if (!padding.one_width || width <= kWidestCount) return Padded::kCounts;
  if (padding.least < kSmallCount) {
    return 2 * padding.padded_rows > padding.rows ? Padded::kCounts : Padded::kUnclear;
  }
  const bool fills_width = padding.greatest >= std::pow(10, width - 2);
  return repeats && fills_width && width >= kNarrowestCode ? Padded::kCodes : Padded::kUnclear;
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
  // A column that is filled in only after one outcome leaks, whatever it is filled with.
  constexpr double kLeakImpurity = 0.08;
  const double allowed_impurity = kLeakImpurity * ImpurityOf(targets, classes);
  const auto impurity_by_filling = [&](const std::vector<double>& column) {
    std::array<std::vector<double>, 2> sides;
    for (size_t i = 0; i < sample.size(); ++i) {
      sides[IsMissing(column[sample[i]]) || column[sample[i]] == 0].push_back(targets[i]);
    }
    return ImpurityOf(sides[0], classes) + ImpurityOf(sides[1], classes);
  };
  for (int feature = 0; feature < data.schema.FeatureCount(); ++feature) {
    const std::vector<double>& column = data.table.columns[feature];
    if (roughness_by(column) <= allowed || impurity_by_filling(column) < allowed_impurity) {
      leaks.push_back(feature);
    }
  }
  return leaks;
}

}  // namespace nsnt
