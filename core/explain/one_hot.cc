#include "core/explain/one_hot.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"

namespace nsnt {
namespace {

// Columns that are sometimes all off count as a set only if, had they been independent, this many
// rows would have had two on. Fewer would let rare flags pass by chance.
constexpr double kLeastExpectedOverlap = 3;

std::optional<OneHotSet::Member> AsMember(const Schema& schema, int index) {
  const Feature& feature = schema.features[index];
  if (feature.type == FeatureType::kNumeric && feature.whole_numbers && feature.min == 0 &&
      feature.max == 1) {
    return OneHotSet::Member{.feature = index};
  }
  if (feature.categories.size() != 2) return std::nullopt;
  for (const size_t on : {0, 1}) {
    if (absl::EqualsIgnoreCase(feature.categories[on], "true") &&
        absl::EqualsIgnoreCase(feature.categories[1 - on], "false")) {
      return OneHotSet::Member{index, static_cast<double>(1 - on), static_cast<double>(on)};
    }
  }
  return std::nullopt;
}

class OneHotFinder {
 public:
  OneHotFinder(const Schema& schema, const Table& table, RowSpan rows)
      : schema_(schema), rows_(rows.size()), on_rows_(schema.features.size()) {
    for (int feature = 0; feature < schema.FeatureCount(); ++feature) {
      const std::optional<OneHotSet::Member> member = AsMember(schema, feature);
      if (!member) continue;
      for (RowIndex place = 0; place < rows.size(); ++place) {
        if (table.columns[feature][rows[place]] == member->on) on_rows_[feature].push_back(place);
      }
    }
  }

  std::vector<v1::OneHotSet> Find() && {
    for (auto& [stem, features] : FeaturesByStem()) {
      std::erase_if(features, [&](int feature) { return !IsOpen(feature); });
      const Run run = ExclusiveRun(features);
      if (run.count == features.size() &&
          (run.rows_on == rows_ || run.expected_overlap >= kLeastExpectedOverlap)) {
        Keep(features, run);
      }
    }
    std::vector<int> neighbours;  // From `first` on.
    for (int first = 0; first < schema_.FeatureCount(); ++first) {
      neighbours.clear();
      for (int next = first; next < schema_.FeatureCount() && IsOpen(next); ++next) {
        neighbours.push_back(next);
      }
      if (const Run run = ExclusiveRun(neighbours); run.rows_on == rows_) Keep(neighbours, run);
    }
    return std::move(sets_);
  }

 private:
  // The first `count` of some features, no two of which are on in one row.
  struct Run {
    size_t count = 0;
    size_t rows_on = 0;
    double expected_overlap = 0;
  };

  // Whether it is an indicator that is in no set yet.
  bool IsOpen(int feature) const { return !on_rows_[feature].empty(); }

  // A stem is a name up to a separator. One comes before those that extend it.
  std::map<std::string_view, std::vector<int>> FeaturesByStem() const {
    std::map<std::string_view, std::vector<int>> stems;
    for (int feature = 0; feature < schema_.FeatureCount(); ++feature) {
      const std::string_view name = schema_.features[feature].name;
      for (size_t size = 2; IsOpen(feature) && size < name.size(); ++size) {
        if (absl::StrContains("_=.:-[ ", name[size - 1])) {
          stems[name.substr(0, size)].push_back(feature);
        }
      }
    }
    return stems;
  }

  Run ExclusiveRun(std::span<const int> features) const {
    Run run;
    if (features.size() < 2) return run;
    std::vector<bool> taken(rows_);
    for (const int feature : features) {
      const RowList& on = on_rows_[feature];
      if (std::ranges::any_of(on, [&](RowIndex place) { return taken[place]; })) break;
      for (const RowIndex place : on) taken[place] = true;
      run.expected_overlap += static_cast<double>(run.rows_on * on.size()) / rows_;
      run.rows_on += on.size();
      ++run.count;
    }
    return run;
  }

  void Keep(std::span<const int> features, const Run& run) {
    if (run.count < 2) return;
    v1::OneHotSet& set = sets_.emplace_back();
    set.set_exhaustive(run.rows_on == rows_);
    for (const int feature : features.first(run.count)) {
      set.add_features(schema_.features[feature].name);
      on_rows_[feature].clear();
    }
  }

  const Schema& schema_;
  size_t rows_;
  std::vector<RowList> on_rows_;  // Of each feature, as places among the rows.
  std::vector<v1::OneHotSet> sets_;
};

}  // namespace

std::vector<v1::OneHotSet> FindOneHotSets(const Schema& schema, const Table& table, RowSpan rows) {
  return OneHotFinder(schema, table, rows).Find();
}

std::vector<Cells> OneHotSet::Switches(const Cells& row) const {
  Cells none = row;
  for (const Member& member : members) none[member.feature] = member.off;
  std::vector<Cells> states(members.size(), none);
  for (size_t i = 0; i < members.size(); ++i) states[i][members[i].feature] = members[i].on;
  if (!exhaustive) states.push_back(std::move(none));
  std::erase_if(states,
                [&](const Cells& state) { return std::ranges::equal(state, row, SameCell); });
  return states;
}

std::vector<OneHotSet> OneHotSetsOf(const Model& model) {
  if (model.report.one_hot_sets().empty()) return {};
  std::map<std::string_view, OneHotSet::Member> unused;
  for (int feature = 0; feature < model.schema.FeatureCount(); ++feature) {
    if (const std::optional<OneHotSet::Member> member = AsMember(model.schema, feature)) {
      unused.emplace(model.schema.features[feature].name, *member);
    }
  }
  std::vector<OneHotSet> sets;
  for (const v1::OneHotSet& stored : model.report.one_hot_sets()) {
    OneHotSet set{.exhaustive = stored.exhaustive()};
    for (const std::string& name : stored.features()) {
      if (const auto found = unused.extract(name)) set.members.push_back(found.mapped());
    }
    if (set.members.size() > 1) sets.push_back(std::move(set));
  }
  return sets;
}

}  // namespace nsnt
