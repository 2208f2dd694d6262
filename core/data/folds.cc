#include "core/data/folds.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace nsnt {
namespace {

size_t StratumOf(const Dataset& data, RowIndex row) {
  const size_t label = data.schema.IsClassification() ? static_cast<size_t>(data.target[row]) : 0;
  return 2 * label + (data.treated.empty() ? 0 : data.treated[row]);
}

// The rows of each pair of class and arm, shuffled.
std::vector<RowList> ShuffledStrata(const Dataset& data, RowSpan rows, Random& random) {
  std::vector<RowList> strata(2 * std::max<size_t>(1, data.schema.classes.size()));
  for (const RowIndex row : rows) strata[StratumOf(data, row)].push_back(row);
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

void Extend(RowList& rows, RowSpan more) { rows.insert(rows.end(), more.begin(), more.end()); }

// The rows of each group, the groups in the order of their first rows.
std::vector<RowList> RowsByGroup(const Dataset& data, RowSpan rows) {
  absl::flat_hash_map<uint32_t, size_t> places;
  std::vector<RowList> groups;
  for (const RowIndex row : rows) {
    const auto [place, added] = places.try_emplace(data.groups[row], groups.size());
    if (added) groups.emplace_back();
    groups[place->second].push_back(row);
  }
  return groups;
}

// Groups in random order within each class and arm, for which a group's first row speaks.
std::vector<RowList> StratifiedGroups(const Dataset& data, RowSpan rows, Random& random) {
  std::vector<RowList> groups = RowsByGroup(data, rows);
  random.Shuffle(groups);
  std::ranges::stable_sort(groups, {},
                           [&](const RowList& group) { return StratumOf(data, group.front()); });
  return groups;
}

Fold SetAsideRows(const Dataset& data, RowSpan rows, double share, Random random) {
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

// Takes groups at even steps, so that a group's size does not change its chance. Where the groups
// are too few for the share, it still takes one.
Fold SetAsideGroups(const Dataset& data, RowSpan rows, double share, Random random) {
  const std::vector<RowList> groups = StratifiedGroups(data, rows, random);
  const size_t wanted = std::lround(share * static_cast<double>(groups.size()));
  const size_t taken = std::min(std::max<size_t>(wanted, 1), groups.size() - 1);
  Fold fold;
  size_t owed = random.Below(groups.size());
  for (const RowList& group : groups) {
    owed += taken;
    Extend(owed >= groups.size() ? fold.check : fold.fit, group);
    owed %= groups.size();
  }
  Sort(fold);
  return fold;
}

// The time from which rows come nearest to `share` of all. Rows of one time stay together, and some
// are earlier, so it is infinite where all have one time.
double CutTime(const Dataset& data, RowSpan rows, double share) {
  std::vector<double> times = Gather(data.times, rows);
  std::ranges::sort(times);
  const double wanted = (1 - share) * static_cast<double>(times.size());
  double cut = HUGE_VAL;
  double least_miss = HUGE_VAL;
  for (size_t earlier = 1; earlier < times.size(); ++earlier) {
    const double miss = std::abs(static_cast<double>(earlier) - wanted);
    if (times[earlier] == times[earlier - 1] || miss >= least_miss) continue;
    least_miss = miss;
    cut = times[earlier];
  }
  return cut;
}

// A group that spans the cut is checked and loses its earlier rows, so that the rows to check are
// simply the latest. Once `share` of all rows are lost so, other such groups lose their later rows
// instead: where every group spans the cut, nothing would be left to fit.
Fold SetAsideLatest(const Dataset& data, RowSpan rows, double share, Random random) {
  const double cut = CutTime(data, rows, share);
  const auto is_early = [&](RowIndex row) { return data.times[row] < cut; };
  Fold fold;
  if (data.groups.empty()) {
    for (const RowIndex row : rows) (is_early(row) ? fold.fit : fold.check).push_back(row);
    Sort(fold);
    return fold;
  }
  std::vector<RowList> groups = RowsByGroup(data, rows);
  random.Shuffle(groups);
  const size_t early_rows = std::ranges::count_if(rows, is_early);
  const auto most_lost = static_cast<size_t>(share * static_cast<double>(rows.size()));
  size_t lost = 0;
  for (RowList& group : groups) {
    const RowSpan late = std::ranges::partition(group, is_early);
    const RowSpan early = RowSpan(group).first(group.size() - late.size());
    const bool affordable = lost + early.size() < early_rows &&
                            (lost + early.size() <= most_lost || fold.check.empty());
    if (early.empty() || (!late.empty() && affordable)) {
      lost += early.size();
      Extend(fold.check, late);
    } else {
      Extend(fold.fit, early);
    }
  }
  Sort(fold);
  return fold;
}

// Deals `groups` in order, each to the one of `count` hands that has the fewest rows.
std::vector<RowList> DealGroups(const std::vector<RowList>& groups, size_t count) {
  std::vector<RowList> hands(count);
  for (const RowList& group : groups)
    Extend(*std::ranges::min_element(hands, {}, &RowList::size), group);
  return hands;
}

std::vector<RowList> DealRows(const std::vector<RowList>& strata, size_t count) {
  std::vector<RowList> hands(count);
  size_t dealt = 0;
  for (const RowList& stratum : strata) {
    for (const RowIndex row : stratum) hands[dealt++ % count].push_back(row);
  }
  return hands;
}

}  // namespace

Fold SetAside(const Dataset& data, RowSpan rows, double share, Random random) {
  if (share > 0 && !rows.empty()) {
    if (!data.times.empty()) return SetAsideLatest(data, rows, share, random);
    if (!data.groups.empty()) return SetAsideGroups(data, rows, share, random);
  }
  return SetAsideRows(data, rows, share, random);
}

RowList SampleRows(const Dataset& data, RowSpan rows, size_t count, Random random) {
  if (rows.size() <= count) return {rows.begin(), rows.end()};
  return SetAsideRows(data, rows, 1 - static_cast<double>(count) / static_cast<double>(rows.size()),
                      random)
      .fit;
}

std::vector<Fold> CrossValidationFolds(const Dataset& data, RowSpan rows, int count,
                                       Random random) {
  if (data.times.empty()) return MixedFolds(data, rows, count, random);
  std::vector<Fold> folds;
  for (int i = 0; i < count; ++i) {
    Fold fold = SetAside(data, folds.empty() ? rows : folds.back().fit, 1.0 / (2 * count - i),
                         random.Fork(i));
    if (fold.check.empty()) break;
    folds.push_back(std::move(fold));
  }
  return folds;
}

std::vector<Fold> MixedFolds(const Dataset& data, RowSpan rows, int count, Random random) {
  std::vector<RowList> hands = data.groups.empty()
                                   ? DealRows(ShuffledStrata(data, rows, random), count)
                                   : DealGroups(StratifiedGroups(data, rows, random), count);
  std::erase(hands, RowList());
  if (hands.size() < 2) return {};
  std::vector<Fold> folds(hands.size());
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    for (size_t hand = 0; hand < hands.size(); ++hand) {
      Extend(hand == fold ? folds[fold].check : folds[fold].fit, hands[hand]);
    }
    Sort(folds[fold]);
  }
  return folds;
}

Fold RandomHalves(const Dataset& data, RowList rows, Random random) {
  if (!data.groups.empty()) {
    std::vector<RowList> groups = RowsByGroup(data, rows);
    random.Shuffle(groups);
    std::vector<RowList> halves = DealGroups(groups, 2);
    Fold fold{.fit = std::move(halves[0]), .check = std::move(halves[1])};
    Sort(fold);
    return fold;
  }
  random.Shuffle(rows);
  const auto middle = rows.begin() + std::ssize(rows) / 2;
  std::sort(rows.begin(), middle);
  std::sort(middle, rows.end());
  return {.fit = {rows.begin(), middle}, .check = {middle, rows.end()}};
}

size_t CountGroups(const Dataset& data, RowSpan rows) { return RowsByGroup(data, rows).size(); }

}  // namespace nsnt
