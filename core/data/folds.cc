#include "core/data/folds.h"

#include <algorithm>

namespace nsnt {
namespace {

// The rows of each pair of class and arm, shuffled.
std::vector<RowList> ShuffledStrata(const Dataset& data, RowSpan rows, Random& random) {
  std::vector<RowList> strata(2 * std::max<size_t>(1, data.schema.classes.size()));
  for (const RowIndex row : rows) {
    const size_t label = data.schema.IsClassification() ? static_cast<size_t>(data.target[row]) : 0;
    strata[2 * label + (data.treated.empty() ? 0 : data.treated[row])].push_back(row);
  }
  for (RowList& stratum : strata) random.Shuffle(stratum);
  return strata;
}

// Counts the rows rather than comparing them, as they are most of the table's.
void SortRows(RowList& rows) {
  if (rows.empty()) return;
  std::vector<uint32_t> copies(size_t{std::ranges::max(rows)} + 1);
  for (const RowIndex row : rows) ++copies[row];
  auto next = rows.begin();
  for (RowIndex row = 0; row < copies.size(); ++row) next = std::fill_n(next, copies[row], row);
}

void Sort(Fold& fold) {
  SortRows(fold.fit);
  SortRows(fold.check);
}

}  // namespace

Fold SetAside(const Dataset& data, RowSpan rows, double share, Random random) {
  Fold fold;
  double owed = 0.5;  // Carries the rounding from one stratum to the next.
  for (const RowList& stratum : ShuffledStrata(data, rows, random)) {
    if (stratum.empty()) continue;
    owed += share * static_cast<double>(stratum.size());
    const auto taken = std::min(static_cast<ptrdiff_t>(owed), std::ssize(stratum) - 1);
    owed -= static_cast<double>(taken);
    fold.check.insert(fold.check.end(), stratum.begin(), stratum.begin() + taken);
    fold.fit.insert(fold.fit.end(), stratum.begin() + taken, stratum.end());
  }
  Sort(fold);
  return fold;
}

RowList SampleRows(const Dataset& data, RowSpan rows, size_t count, Random random) {
  if (rows.size() <= count) return {rows.begin(), rows.end()};
  return SetAside(data, rows, 1 - static_cast<double>(count) / static_cast<double>(rows.size()),
                  random)
      .fit;
}

std::vector<Fold> CrossValidationFolds(const Dataset& data, RowSpan rows, int count,
                                       Random random) {
  std::vector<Fold> folds(count);
  int checker = 0;
  for (const RowList& stratum : ShuffledStrata(data, rows, random)) {
    for (const RowIndex row : stratum) {
      for (int i = 0; i < count; ++i) (i == checker ? folds[i].check : folds[i].fit).push_back(row);
      checker = (checker + 1) % count;
    }
  }
  std::ranges::for_each(folds, Sort);
  return folds;
}

Fold RandomHalves(RowList rows, Random random) {
  random.Shuffle(rows);
  const auto middle = rows.begin() + std::ssize(rows) / 2;
  std::sort(rows.begin(), middle);
  std::sort(middle, rows.end());
  return {.fit = {rows.begin(), middle}, .check = {middle, rows.end()}};
}

}  // namespace nsnt
