#include "core/assess/stability.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/explain/rule_text.h"

namespace nsnt {
namespace {

constexpr size_t kNumberBins = 10;
constexpr size_t kCategoryBins = 20;
constexpr size_t kRowsForDeciles = 100'000;
constexpr double kLeastBinShare = 1e-4;  // An empty bin would make the index infinite.

// The bins of values, then one for gaps.
int BinCountOf(const v1::FeatureBins& bins) {
  return bins.edges_size() + bins.categories_size() + 2;
}

std::vector<double> BinShares(const v1::FeatureBins& bins, const Dataset& data, size_t feature,
                              RowSpan rows) {
  const bool categorical = data.schema.features[feature].IsCategorical();
  const auto& edges = bins.edges();
  const auto& categories = bins.categories();
  std::vector<double> shares(BinCountOf(bins));
  for (const RowIndex row : rows) {
    const double cell = data.table.columns[feature][row];
    const auto bin =
        IsMissing(cell) ? std::ssize(shares) - 1
        : categorical   ? std::find(categories.begin(), categories.end(), cell) - categories.begin()
                        : std::upper_bound(edges.begin(), edges.end(), cell) - edges.begin();
    ++shares[bin];
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = std::isnormal(total) ? share / total : 0;
  return shares;
}

void AddDeciles(const std::vector<double>& column, RowSpan rows, v1::FeatureBins& bins) {
  std::vector<double> values = Gather(column, EvenSample(rows, kRowsForDeciles));
  std::erase_if(values, IsMissing);
  if (values.empty()) return;
  std::ranges::sort(values);
  const auto add = [&](double edge) {
    if (bins.edges().empty() || edge > *bins.edges().rbegin()) bins.add_edges(edge);
  };
  for (size_t decile = 1; decile < kNumberBins; ++decile) {
    const double edge = values[decile * values.size() / kNumberBins];
    const auto equal = std::ranges::equal_range(values, edge);
    // A value that fills a decile has a bin to itself, so that a move to either side shows.
    const bool alone = equal.size() * kNumberBins > values.size();
    if (alone || edge > values.front()) add(edge);
    if (alone && edge < DBL_MAX) add(std::nextafter(edge, DBL_MAX));
  }
}

void AddCommonest(const Feature& feature, const std::vector<double>& column, RowSpan rows,
                  v1::FeatureBins& bins) {
  std::vector<int64_t> counts(feature.categories.size());
  for (const RowIndex row : rows) {
    if (column[row] >= 0) ++counts[static_cast<size_t>(column[row])];
  }
  RowList order = AllRows(counts.size());
  std::ranges::sort(order, {},
                    [&](RowIndex category) { return std::pair(-counts[category], category); });
  order.resize(std::min(order.size(), kCategoryBins));
  for (const RowIndex category : order) bins.add_categories(static_cast<int>(category));
}

std::string BinText(const v1::FeatureBins& bins, const Feature& feature, int bin) {
  if (bin == BinCountOf(bins)) return "unseen labels";
  if (bin == BinCountOf(bins) - 1) return "missing";
  if (feature.IsCategorical()) {
    return bin < bins.categories_size() ? CellText(feature, bins.categories(bin)) : "other labels";
  }
  if (bins.edges().empty()) return "any value";
  const auto edge = [&](int index) {
    constexpr int kDigits = 7;
    const bool exact = feature.whole_numbers || feature.type == FeatureType::kDate;
    return CellText(feature, exact ? bins.edges(index) : RoundToDigits(bins.edges(index), kDigits));
  };
  // Whether this edge closes the bin of one value.
  const auto closes = [&](int index) {
    return index > 0 && index < bins.edges_size() &&
           bins.edges(index) == std::nextafter(bins.edges(index - 1), DBL_MAX);
  };
  if (bin == 0) return "under " + edge(0);
  if (closes(bin)) return edge(bin - 1);
  const bool last = bin == bins.edges_size();
  if (closes(bin - 1)) return "over " + edge(bin - 2) + (last ? "" : " to under " + edge(bin));
  return last ? edge(bin - 1) + " and over" : absl::StrCat(edge(bin - 1), " to under ", edge(bin));
}

// The share of `cells` with a label unseen in training, beyond what chance could explain. New rows
// bring new labels about as often as a training row had its label to itself (Good and Turing), and
// at most the labels without a bin of their own did.
double ExcessUnseenShare(const Feature& feature, const v1::FeatureBins& bins, int64_t training_rows,
                         const std::vector<double>& cells) {
  if (!feature.IsCategorical()) return 0;
  const auto share = [](auto count, auto rows) {
    return static_cast<double>(count) / std::max(1.0, static_cast<double>(rows));
  };
  const double by_chance =
      share(std::ssize(feature.categories) - bins.categories_size(), training_rows);
  return std::max(0.0, share(std::ranges::count(cells, kUnseenCategory), cells.size()) -
                           std::max(0.0, by_chance));
}

// The `unseen` share leaves the bin of other labels for a last one, which was empty in training.
v1::FeatureShift ShiftOf(const Feature& feature, const v1::FeatureBins& bins,
                         std::vector<double> shares, double unseen) {
  std::vector<double> trained(bins.shares().begin(), bins.shares().end());
  if (unseen > 0) {
    shares[bins.categories_size()] -= unseen;
    shares.push_back(unseen);
    trained.push_back(0);
  }
  std::vector<double> terms(shares.size());
  for (int bin = 0; bin < std::ssize(shares); ++bin) {
    const double before = std::max(kLeastBinShare, trained[bin]);
    const double now = std::max(kLeastBinShare, shares[bin]);
    terms[bin] = (now - before) * std::log(now / before);
  }
  const auto largest = static_cast<int>(std::ranges::max_element(terms) - terms.begin());
  v1::FeatureShift shift;
  shift.set_feature(feature.name);
  shift.set_psi(std::accumulate(terms.begin(), terms.end(), 0.0));
  shift.set_bin(BinText(bins, feature, largest));
  shift.set_training_share(trained[largest]);
  shift.set_share(shares[largest]);
  return shift;
}

}  // namespace

bool BinsFit(const v1::FeatureBins& bins, const Feature& feature) {
  const auto is_category = [&](int index) {
    return index >= 0 && index < std::ssize(feature.categories);
  };
  return bins.shares_size() == BinCountOf(bins) && bins.categories_size() <= int{kCategoryBins} &&
         std::is_sorted(bins.edges().begin(), bins.edges().end()) &&
         std::all_of(bins.categories().begin(), bins.categories().end(), is_category) &&
         (bins.edges().empty() || !feature.IsCategorical());
}

std::vector<v1::FeatureBins> BinFeatures(const Dataset& data, RowSpan rows, const Job& job) {
  std::vector<v1::FeatureBins> all(data.schema.features.size());
  job.ParallelFor(all.size(), [&](size_t index) {
    if (job.Cancelled()) return;
    const Feature& feature = data.schema.features[index];
    if (feature.IsCategorical()) {
      AddCommonest(feature, data.table.columns[index], rows, all[index]);
    } else {
      AddDeciles(data.table.columns[index], rows, all[index]);
    }
    for (const double share : BinShares(all[index], data, index, rows))
      all[index].add_shares(share);
  });
  return all;
}

absl::StatusOr<std::vector<v1::FeatureShift>> MeasureShifts(const Model& model, const Dataset& data,
                                                            const Job& job) {
  const std::vector<Feature>& features = model.schema.features;
  const auto& bins = model.report.feature_bins();
  std::vector<v1::FeatureShift> shifts;
  if (!std::equal(bins.begin(), bins.end(), features.begin(), features.end(), BinsFit))
    return shifts;
  const RowList rows = AllRows(data.RowCount());
  for (int index = 0; index < bins.size(); ++index) {
    NSNT_RETURN_IF_ERROR(job.Check());
    shifts.push_back(
        ShiftOf(features[index], bins[index], BinShares(bins[index], data, index, rows),
                ExcessUnseenShare(features[index], bins[index], model.report.training_rows(),
                                  data.table.columns[index])));
  }
  std::ranges::stable_sort(shifts, std::greater<>(), &v1::FeatureShift::psi);
  return shifts;
}

}  // namespace nsnt
