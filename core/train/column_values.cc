#include "core/train/column_values.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/date.h"
#include "core/data/describe.h"
#include "core/data/text.h"
#include "core/train/columns.h"
#include "core/train/special_codes.h"

namespace nsnt {
namespace {

// With one more than this, a curve would have more bands than a card has room for.
constexpr size_t kMostBreaks = 11;

using Entries = google::protobuf::RepeatedPtrField<std::string>;
using ValuesByFeature = std::map<size_t, std::vector<std::string>>;

// An entry is cut at the first "=" that ends a column's name, as names and labels may hold one.
absl::StatusOr<ValuesByFeature> ReadEntries(const Entries& entries, const Advice& option,
                                            TrainingTable& table) {
  Header header = HeaderOf(table);
  ValuesByFeature values;
  for (const std::string_view entry : entries) {
    size_t sign = entry.find('=');
    if (sign == std::string_view::npos)
      return InvalidArgument(option, " takes COLUMN=VALUE, but was given ", QuoteText(entry));
    while (sign != entry.rfind('=') && !header.Find(entry.substr(0, sign)))
      sign = entry.find('=', sign + 1);
    const absl::StatusOr<size_t> column = header.Require(entry.substr(0, sign));
    if (!column.ok()) return InvalidArgument(option, " must name a feature: ", column.status());
    values[*column].emplace_back(Trim(entry.substr(sign + 1)));
  }
  std::erase_if(values, [&](const auto& entry) {
    const bool left_out = entry.first >= table.data.schema.features.size();
    if (left_out) NoteLeftOut(option, header[entry.first], table);
    return left_out;
  });
  return values;
}

// The cells that `texts` stand for, ascending and distinct.
absl::StatusOr<std::vector<double>> ReadQuantities(const std::vector<std::string>& texts,
                                                   const Feature& feature, const Advice& option,
                                                   size_t most) {
  const Advice subject(option, " for ", QuoteText(feature.name));
  std::set<double> cells;
  for (const std::string& text : texts) {
    double cell = 0;
    if (feature.type == FeatureType::kDate) {
      const std::optional<double> date = ParseDate(text, DateOrder::kDayFirst);
      if (!date || date != ParseDate(text, DateOrder::kMonthFirst)) {
        return InvalidArgument(subject, " needs a date such as 2024-01-31, but was given ",
                               QuoteText(text));
      }
      cell = *date;
    } else if (!absl::SimpleAtod(text, &cell) || !std::isfinite(cell)) {
      return InvalidArgument(subject, " needs a number, but was given ", QuoteText(text));
    }
    cells.insert(cell + 0.0);  // Never -0.
  }
  if (cells.size() > most)
    return InvalidArgument(subject, " has ", cells.size(), " values, but the most is ", most);
  return std::vector(cells.begin(), cells.end());
}

absl::Status BindNamedCodes(const v1::TrainOptions& options, TrainingTable& table) {
  const Advice option = Option("options.special");
  NSNT_ASSIGN_OR_RETURN(const ValuesByFeature named, ReadEntries(options.special(), option, table));
  for (const auto& [index, texts] : named) {
    Feature& feature = table.data.schema.features[index];
    if (feature.type != FeatureType::kNumeric) {
      return InvalidArgument(option, " needs a column of numbers, but ", QuoteText(feature.name),
                             " holds ", feature.IsCategorical() ? "labels" : "dates");
    }
    NSNT_ASSIGN_OR_RETURN(feature.special_codes,
                          ReadQuantities(texts, feature, option, kMostSpecialCodes));
    for (const double code : feature.special_codes) {
      if (std::ranges::count(table.data.table.columns[index], code) > 0) continue;
      table.warnings.emplace_back(option, " names ", FormatNumber(code), ", but no row has it in ",
                                  QuoteText(feature.name), ", so nothing was learned of it");
    }
  }
  return absl::OkStatus();
}

void AddCodes(const std::vector<double>& codes, Feature& feature) {
  std::set<double> all(codes.begin(), codes.end());
  all.insert(feature.special_codes.begin(), feature.special_codes.end());
  feature.special_codes.assign(all.begin(), all.end());
}

// The features that `names` name. Other names are reported elsewhere.
std::set<size_t> FeaturesNamed(const std::vector<std::string>& names, const TrainingTable& table) {
  Header header = HeaderOf(table);
  std::set<size_t> features;
  for (const std::string& name : names) {
    const std::optional<size_t> column = header.Find(name);
    if (column && *column < table.data.schema.features.size()) features.insert(*column);
  }
  return features;
}

absl::Status BindFoundCodes(const v1::TrainOptions& options, const std::set<size_t>& monotone,
                            RowSpan training, TrainingTable& table, const Job& job) {
  const std::set<size_t> numeric =
      FeaturesNamed({options.numeric().begin(), options.numeric().end()}, table);
  const std::vector<std::vector<double>> found = FindSpecialCodes(table.data, training, job);
  std::map<std::string, std::vector<std::string>> columns_by_codes;
  for (size_t index = 0; index < found.size(); ++index) {
    Feature& feature = table.data.schema.features[index];
    if (found[index].empty() || numeric.contains(index)) continue;
    if (found[index].size() + feature.special_codes.size() > kMostSpecialCodes) continue;
    const std::string codes = absl::StrJoin(
        found[index], ", ", [](std::string* text, double code) { *text += FormatNumber(code); });
    if (monotone.contains(index)) {
      return InvalidArgument(
          "column ", QuoteText(feature.name), " seems to hold special codes (", codes, "), which ",
          Option("options.monotone"), " would put in order as numbers; name each, as in ",
          Option("options.special", feature.name + "=" + FormatNumber(found[index].front())),
          ", or pass ", Option("options.numeric", feature.name), " if they are quantities");
    }
    AddCodes(found[index], feature);
    columns_by_codes[codes].push_back(QuoteText(feature.name));
  }
  for (const auto& [codes, columns] : columns_by_codes) {
    table.notices.emplace_back("found special codes (", codes, ") in ",
                               absl::StrJoin(columns, ", "),
                               "; each is learned by itself, not as a quantity (name a column in ",
                               Option("options.numeric"), " if it has none)");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int>> ReadOrder(const std::vector<std::string>& labels,
                                           const Feature& feature, const Advice& option) {
  if (!feature.IsCategorical()) {
    return InvalidArgument(option, " needs a column of labels, but ", QuoteText(feature.name),
                           " is in order already (pass ",
                           Option("options.categorical", feature.name), " if it holds labels)");
  }
  const Advice subject(option, " for ", QuoteText(feature.name));
  const LabelIndex index(feature.categories);
  std::vector<int> order;
  std::vector<bool> listed(feature.categories.size());
  for (const std::string& label : labels) {
    const std::optional<int> category = index.Find(label);
    if (!category) continue;  // A scale may have steps that no row has.
    if (listed[*category])
      return InvalidArgument(subject, " has ", QuoteText(feature.categories[*category]), " twice");
    listed[*category] = true;
    order.push_back(*category);
  }
  const auto lacking = std::find(listed.begin(), listed.end(), false);
  if (lacking == listed.end()) return order;
  return InvalidArgument(subject, " lacks the label ",
                         QuoteText(feature.categories[lacking - listed.begin()]),
                         "; list every label, from least to greatest");
}

// False and then true, if those are the feature's labels.
std::vector<int> BooleanOrder(const Feature& feature) {
  const std::vector<std::string_view> labels(feature.categories.begin(), feature.categories.end());
  if (labels.size() != 2 || !AreBooleans(labels)) return {};
  return ParseBoolean(labels[0]) == true ? std::vector{1, 0} : std::vector{0, 1};
}

}  // namespace

absl::Status BindCodesAndOrders(const v1::TrainOptions& options, const Tree* start,
                                RowSpan training, TrainingTable& table, Schema& schema,
                                const Job& job) {
  std::vector<Feature>& features = table.data.schema.features;
  std::vector<std::string> names;
  for (const auto& [name, direction] : options.monotone()) names.push_back(name);
  const std::set<size_t> monotone = FeaturesNamed(names, table);

  NSNT_RETURN_IF_ERROR(BindNamedCodes(options, table));
  if (start == nullptr) {
    NSNT_RETURN_IF_ERROR(BindFoundCodes(options, monotone, training, table, job));
  } else {
    for (const Split& split : start->splits) {
      AddCodes(split.codes, features[split.feature]);
      for (const Term& term : split.terms) AddCodes(term.codes, features[term.feature]);
    }
  }

  for (const size_t index : monotone) features[index].order = BooleanOrder(features[index]);
  const Advice option = Option("options.order");
  NSNT_ASSIGN_OR_RETURN(const ValuesByFeature orders, ReadEntries(options.order(), option, table));
  for (const auto& [index, labels] : orders) {
    NSNT_ASSIGN_OR_RETURN(features[index].order, ReadOrder(labels, features[index], option));
  }

  for (size_t index = 0; index < features.size(); ++index) {
    schema.features[index].order = features[index].order;
    if (features[index].special_codes.empty()) continue;
    const std::vector<double>& cells = table.data.table.columns[index];
    schema.features[index] = Describe(features[index], std::span(cells).first(table.training_rows));
    features[index] = Describe(schema.features[index], Gather(cells, training));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::vector<double>>> BindBreaks(const v1::TrainOptions& options,
                                                            TrainingTable& table) {
  const Advice option = Option("options.breaks");
  const std::vector<Feature>& features = table.data.schema.features;
  NSNT_ASSIGN_OR_RETURN(const ValuesByFeature named, ReadEntries(options.breaks(), option, table));
  std::vector<std::vector<double>> breaks(features.size());
  for (const auto& [index, texts] : named) {
    if (features[index].IsCategorical()) {
      return InvalidArgument(option, " needs numbers or dates, but column ",
                             QuoteText(features[index].name), " holds labels");
    }
    NSNT_ASSIGN_OR_RETURN(breaks[index],
                          ReadQuantities(texts, features[index], option, kMostBreaks));
    // A slope would be carried out to such an edge on no rows.
    const Feature& feature = features[index];
    if (breaks[index].front() < feature.min - feature.spread ||
        breaks[index].back() > feature.max + feature.spread) {
      return InvalidArgument(option, " has an edge far outside the values of column ",
                             QuoteText(feature.name), " (remove it, or check its unit)");
    }
  }
  return breaks;
}

}  // namespace nsnt
