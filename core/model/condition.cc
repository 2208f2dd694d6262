#include "core/model/condition.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace nsnt {
namespace {

using Kind = Condition::Kind;

bool AcceptsAnyValue(const Condition& condition) {
  return condition.kind == Kind::kRange && !condition.HasLower() && !condition.HasUpper();
}

// Gives a condition that every value passes, or only a missing one, its plainest kind.
Condition Simplified(Condition condition) {
  if (condition.kind == Kind::kNotIn && condition.categories.empty()) condition.kind = Kind::kRange;
  const bool no_value = condition.kind == Kind::kIn ? condition.categories.empty()
                                                    : condition.lower >= condition.upper;
  if (no_value && (condition.missing || !condition.exceptions.empty())) {
    return {.kind = Kind::kMissing,
            .feature = condition.feature,
            .missing = condition.missing,
            .exceptions = std::move(condition.exceptions)};
  }
  return condition;
}

// The values that pass both conditions, which are on one feature. Ignores `missing`.
Condition CommonValues(Condition a, Condition b) {
  if (a.kind == Kind::kMissing || b.kind == Kind::kMissing) {
    return {.kind = Kind::kIn, .feature = a.feature};
  }
  if (AcceptsAnyValue(a)) return b;
  if (AcceptsAnyValue(b)) return a;
  if (b.kind == Kind::kIn) std::swap(a, b);
  if (a.kind == Kind::kIn) {
    std::erase_if(a.categories, [&](int category) { return !b.Accepts(category); });
  } else if (a.kind == Kind::kNotIn) {
    std::vector<int> either;
    std::ranges::set_union(a.categories, b.categories, std::back_inserter(either));
    a.categories = std::move(either);
  } else {
    a.lower = std::max(a.lower, b.lower);
    a.upper = std::min(a.upper, b.upper);
  }
  return a;
}

Condition Both(const Condition& a, const Condition& b) {
  Condition both = CommonValues(a, b);
  both.missing = a.missing && b.missing;
  both.exceptions.clear();
  std::vector<double> codes;
  std::ranges::set_union(a.exceptions, b.exceptions, std::back_inserter(codes));
  const bool no_value = both.kind != Kind::kRange;
  std::erase_if(codes, [&](double code) {
    return (a.Accepts(code) && b.Accepts(code)) == (!no_value && both.Accepts(code));
  });
  both.exceptions = std::move(codes);
  return Simplified(std::move(both));
}

}  // namespace

double Condition::Subject(std::span<const double> row) const {
  return kind == Kind::kSum ? SumTerms(0, *terms, row) : row[feature];
}

bool Condition::Accepts(double subject) const {
  // A sum that overflowed to NaN goes left, as in the traversal.
  if (kind == Kind::kSum) return HasLower() ? subject >= lower : !(subject >= upper);
  if (IsMissing(subject)) return missing;
  if (kind == Kind::kRange)
    return (lower <= subject && subject < upper) != IsAmong(subject, exceptions);
  if (kind == Kind::kMissing) return IsAmong(subject, exceptions);
  if (categories.empty()) return kind == Kind::kNotIn;  // The subject may then be any number.
  return std::ranges::binary_search(categories, static_cast<int>(subject)) == (kind == Kind::kIn);
}

std::vector<double> Condition::Exceptions(bool passing) const {
  std::vector<double> codes = exceptions;
  std::erase_if(codes, [&](double code) { return Accepts(code) != passing; });
  return codes;
}

Condition SideCondition(const Split& split, bool right) {
  Condition condition{
      .feature = split.feature, .missing = split.missing_right == right, .exceptions = split.codes};
  switch (split.kind) {
    case Split::Kind::kOblique:
      condition = {.kind = Kind::kSum, .terms = &split.terms};
      [[fallthrough]];
    case Split::Kind::kAxis:
      (right ? condition.lower : condition.upper) = split.threshold;
      break;
    case Split::Kind::kMissing:
      condition.kind = right ? Kind::kMissing : Kind::kRange;
      condition.missing = right;
      break;
    case Split::Kind::kCode:
      condition.kind = right ? Kind::kMissing : Kind::kRange;
      condition.missing = !right;
      break;
    case Split::Kind::kCategory:
      condition.kind = split.unseen_right == right ? Kind::kNotIn : Kind::kIn;
      for (int category = 0; category < std::ssize(split.right_categories); ++category) {
        if (split.right_categories[category] != split.unseen_right) {
          condition.categories.push_back(category);
        }
      }
      break;
  }
  return Simplified(std::move(condition));
}

std::vector<Condition> PathConditions(const Tree& tree, const Path& path) {
  std::vector<Condition> conditions;
  for (const PathStep& step : path) {
    Condition side = SideCondition(tree.splits[step.split], step.right);
    const auto earlier = std::ranges::find_if(conditions, [&](const Condition& other) {
      return side.kind != Kind::kSum && other.kind != Kind::kSum && other.feature == side.feature;
    });
    if (earlier == conditions.end()) {
      conditions.push_back(std::move(side));
    } else {
      *earlier = Both(*earlier, side);
    }
  }
  std::erase_if(conditions, [](const Condition& condition) {
    return condition.missing && AcceptsAnyValue(condition) && condition.exceptions.empty();
  });
  return conditions;
}

bool IsOnCategories(const Schema& schema, const Split& split) {
  return split.kind != Split::Kind::kOblique && schema.features[split.feature].IsCategorical();
}

LeafConditions::LeafConditions(const Schema& schema, const Tree& tree)
    : tree_(tree), paths_(tree.Paths()), all_(paths_.size()) {
  on_numbers_.reserve(paths_.size());
  for (Path path : paths_) {
    std::erase_if(path,
                  [&](PathStep step) { return IsOnCategories(schema, tree.splits[step.split]); });
    on_numbers_.push_back(PathConditions(tree, path));
  }
}

const std::vector<Condition>& LeafConditions::All(int leaf) const {
  Lazy& lazy = all_[leaf];
  std::call_once(lazy.made, [&] { lazy.conditions = PathConditions(tree_, paths_[leaf]); });
  return lazy.conditions;
}

double TermSpread(const Schema& schema, const Term& term) {
  const double input = term.IsIndicator() ? 1 : schema.features[term.feature].spread;
  return std::abs(term.coefficient) * input;
}

double SubjectSpread(const Schema& schema, const Condition& condition) {
  if (condition.kind != Kind::kSum) return schema.features[condition.feature].spread;
  double spread = 0;
  for (const Term& term : *condition.terms) spread = std::hypot(spread, TermSpread(schema, term));
  return spread > 0 ? spread : 1;
}

}  // namespace nsnt
