#include "core/card/grow_rules.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "core/base/status_macros.h"
#include "core/card/cut_search.h"
#include "core/tree/prune.h"

namespace nsnt::card_fit {
namespace {

class RuleFinder : public SplitFinder {
 public:
  RuleFinder(const Draft& draft, const RuleFitter& fitter, const std::vector<bool>& kept,
             size_t most_conditions, const Job& job)
      : draft_(draft),
        fitter_(fitter),
        kept_(kept),
        most_conditions_(most_conditions),
        job_(job),
        columns_(CutColumn::AllOf(draft)),
        strengths_(draft.Strengths()) {}

  std::optional<SplitProposal> Find(RowSpan rows, size_t min_child_rows) override {
    constexpr double kKeptFirst = 1e300;
    if (job_.Cancelled()) return std::nullopt;
    Node& node = nodes_.try_emplace(rows.data(), Node{draft_.tree.Root()}).first->second;
    std::vector<const CutColumn*> columns;
    for (const CutColumn& column : columns_) {
      if (node.columns.size() < most_conditions_ || node.columns.contains(column.Index()))
        columns.push_back(&column);
    }
    const CutSearch search(draft_, fitter_, rows, min_child_rows);
    const RuleFitter::RowSums sums = fitter_.Sum(rows);
    const RuleFitter::RuleFit whole = fitter_.Fit(sums);
    if (std::optional<Cut> cut = KeptCut(node.present, columns, search, rows)) {
      node.profit = Profit(*cut, rows, sums, whole);
      return SplitProposal{std::move(cut->split), kKeptFirst};
    }
    node.present = LeafNode(0);

    std::vector<Cut> cuts = search.Fresh(columns, sums, whole);
    std::ranges::stable_sort(cuts, std::greater(), &Cut::guess);
    cuts.resize(std::min(cuts.size(), fitter_.pricing.recipe->checked_cuts));
    if (cuts.empty()) return std::nullopt;
    for (Cut& cut : cuts) cut.guess = Profit(cut, rows, sums, whole);
    // A split that does not quite pay is made too, since those below it may.
    const double most = std::ranges::max(cuts, {}, &Cut::guess).guess;
    if (!(most > -whole.rule.price / 2)) return std::nullopt;
    // Other rows would reorder the cuts that come this close, so the strongest column's is taken.
    const double doubt =
        fitter_.pricing.recipe->tied_deviations * std::sqrt(most + whole.rule.price);
    const double least = std::min(most, std::max(0.0, most - doubt));
    const Cut& best = *std::ranges::max_element(cuts, {}, [&](const Cut& cut) {
      return std::tuple(cut.guess >= least, strengths_[cut.split.feature], cut.guess);
    });
    return SplitProposal{best.split, node.profit = best.guess};
  }

  size_t Divide(const Split& split, const Table& table, std::span<RowIndex> rows) override {
    Node node = nodes_[rows.data()];
    profits_.push_back(node.profit);
    node.columns.insert(split.feature);
    const size_t left_rows = PartitionRows(split, table, rows);
    const Children children = IsLeaf(node.present) ? Children{node.present, node.present}
                                                   : draft_.tree.children[node.present];
    nodes_[rows.data()] = {children.left, node.columns};
    nodes_[rows.data() + left_rows] = {children.right, node.columns};
    return left_rows;
  }

  // In the order of the grown tree's splits.
  const std::vector<double>& Profits() const { return profits_; }

 private:
  struct Node {
    NodeId present = 0;        // In the draft's tree; any leaf where the node is new.
    std::set<size_t> columns;  // Those that its conditions read.
    double profit = 0;         // Of the split that it proposed.
  };

  // One step of tree alternating optimisation.
  std::optional<Cut> KeptCut(NodeId present, std::span<const CutColumn* const> columns,
                             const CutSearch& search, RowSpan rows) const {
    if (IsLeaf(present) || !kept_[present]) return std::nullopt;
    const Tree& tree = draft_.tree;
    const auto column = std::ranges::find(columns, tree.splits[present].feature, &CutColumn::Index);
    if (column == columns.end()) return std::nullopt;
    std::vector<double> savings;
    savings.reserve(rows.size());
    for (const RowIndex row : rows) {
      const auto saving = [&](NodeId child) {
        return fitter_.Saving(tree.FindLeaf(draft_.rows->data.table.Row(row), child), row);
      };
      savings.push_back(saving(tree.children[present].right) - saving(tree.children[present].left));
    }
    return search.Moved(**column, savings);
  }

  // What `cut` saves once both sides are fitted, less its price.
  double Profit(const Cut& cut, RowSpan rows, const RuleFitter::RowSums& sums,
                const RuleFitter::RuleFit& whole) const {
    RowList order(rows.begin(), rows.end());
    const size_t left = PartitionRows(cut.split, draft_.rows->data.table, order);
    const RuleFitter::RowSums fewer = fitter_.Sum(
        2 * left < order.size() ? RowSpan(order).first(left) : RowSpan(order).subspan(left));
    const RuleFitter::RuleFit one = fitter_.Fit(fewer);
    const RuleFitter::RuleFit other = fitter_.Fit(sums.Less(fewer));
    return one.profit + other.profit - whole.profit - cut.price -
           std::max(one.rule.price, other.rule.price);
  }

  const Draft& draft_;
  const RuleFitter& fitter_;
  const std::vector<bool>& kept_;
  const size_t most_conditions_;
  const Job& job_;
  const std::vector<CutColumn> columns_;
  const std::vector<double> strengths_;
  std::map<const RowIndex*, Node> nodes_;  // By where their rows begin.
  std::vector<double> profits_;
};

}  // namespace

absl::StatusOr<Tree> GrowRules(const Draft& draft, const RuleFitter& fitter,
                               const std::vector<bool>& kept, const RuleLimits& limits,
                               double least_profit, const Job& job) {
  RuleFinder finder(draft, fitter, kept, limits.most_conditions, job);
  NSNT_ASSIGN_OR_RETURN(const Tree tree, Grow(draft.rows->data.table, AllRows(draft.rows->Count()),
                                              finder, limits.growth, job));
  return Prune(tree, PruningPrices(tree, finder.Profits()), least_profit);
}

}  // namespace nsnt::card_fit
