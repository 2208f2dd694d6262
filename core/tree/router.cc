#include "core/tree/router.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace nsnt {
namespace {

// Few enough that their cells stay in the cache from the root to the leaves.
constexpr size_t kChunkRows = 4096;
// With fewer rows than this, each is taken down the tree on its own.
constexpr size_t kLeastChunkRows = 16;

struct Traveller {
  RowIndex row;
  uint32_t place;  // In the caller's list of rows.
};
using Travellers = std::span<const Traveller>;

// Copies those who go left to the front of `to` and the others to its back, and counts the former.
// Inlined, the loop would work out both addresses afresh for every row. Unflattened, it would
// call Split::GoesRight for each.
template <typename Router>
[[gnu::noinline, gnu::flatten]] size_t Divide(Travellers from, Traveller* to, Router goes_right) {
  size_t left = 0;
  Traveller* back = to + from.size();
  // Writing to both sides avoids a branch that cannot be predicted.
#pragma GCC unroll 4
  for (const Traveller traveller : from) {
    const auto goes_left = static_cast<size_t>(!goes_right(traveller.row));
    to[left] = traveller;
    (--back)[left] = traveller;
    left += goes_left;
  }
  return left;
}

// Calls arrive(leaf, travellers) until each of `rows` has arrived once, in no particular order.
template <typename Arrive>
void Travel(const Tree& tree, const Table& table, RowSpan rows, const Arrive& arrive) {
  if (rows.size() < kLeastChunkRows) {
    for (uint32_t place = 0; place < rows.size(); ++place) {
      arrive(tree.FindLeaf(table.Row(rows[place])), std::array{Traveller{rows[place], place}});
    }
    return;
  }
  // A node's travellers are in one half of the buffer, and its children's in the other.
  const size_t half = std::min(kChunkRows, rows.size());
  const auto buffer = std::make_unique_for_overwrite<Traveller[]>(2 * half);
  struct Stop {
    NodeId node;
    size_t first;
    size_t count;
  };
  std::vector<Stop> pending;
  for (size_t start = 0; start < rows.size(); start += half) {
    const size_t count = std::min(half, rows.size() - start);
    for (size_t i = 0; i < count; ++i) {
      buffer[i] = {rows[start + i], static_cast<uint32_t>(start + i)};
    }
    for (pending.push_back({tree.Root(), 0, count}); !pending.empty();) {
      Stop stop = pending.back();
      pending.pop_back();
      while (stop.count > 0 && !IsLeaf(stop.node)) {
        const size_t other = stop.first < half ? stop.first + half : stop.first - half;
        const size_t left = WithRouter(tree.splits[stop.node], table, [&](auto goes_right) {
          return Divide({&buffer[stop.first], stop.count}, &buffer[other], goes_right);
        });
        pending.push_back({tree.children[stop.node].right, other + left, stop.count - left});
        stop = {tree.children[stop.node].left, other, left};
      }
      if (stop.count > 0) arrive(LeafIndex(stop.node), Travellers(&buffer[stop.first], stop.count));
    }
  }
}

// Writes the value of `formula` for each traveller to scores[place * stride]. Several rows go
// through the terms together, so that no addition waits for the one before.
template <size_t kTogether>
void EvaluateTogether(const Formula& formula, const Table& table, const Traveller* travellers,
                      double* scores, size_t stride) {
  std::array<double, kTogether> sums;
  sums.fill(formula.intercept);
  for (const Term& term : formula.terms) {
    const double* cells = table.columns[term.feature].data();
#pragma GCC unroll 8
    for (size_t i = 0; i < kTogether; ++i) {
      sums[i] += term.coefficient * term.Input(cells[travellers[i].row]);
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < kTogether; ++i) {
    scores[travellers[i].place * stride] = formula.Bounded(sums[i]);
  }
}

void Evaluate(const Formula& formula, const Table& table, Travellers travellers, double* scores,
              size_t stride) {
  if (formula.terms.empty()) {
    const double constant = formula.Bounded(formula.intercept);
    for (const Traveller& one : travellers) scores[one.place * stride] = constant;
    return;
  }
  constexpr size_t kTogether = 8;
  for (; travellers.size() >= kTogether; travellers = travellers.subspan(kTogether)) {
    EvaluateTogether<kTogether>(formula, table, travellers.data(), scores, stride);
  }
  for (const Traveller& one : travellers) EvaluateTogether<1>(formula, table, &one, scores, stride);
}

}  // namespace

std::vector<int> FindLeaves(const Tree& tree, const Table& table, RowSpan rows) {
  std::vector<int> leaves(rows.size());
  Travel(tree, table, rows, [&](int leaf, Travellers travellers) {
    for (const Traveller& traveller : travellers) leaves[traveller.place] = leaf;
  });
  return leaves;
}

LeafAnswers EvaluateLeaves(const Tree& tree, const Table& table, RowSpan rows) {
  const size_t width = tree.leaves.front().scores.size();
  LeafAnswers answers{.leaves = std::vector<int>(rows.size()), .scores = {rows.size(), width}};
  Travel(tree, table, rows, [&](int leaf, Travellers travellers) {
    for (const Traveller& traveller : travellers) answers.leaves[traveller.place] = leaf;
    for (size_t score = 0; score < width; ++score) {
      Evaluate(tree.leaves[leaf].scores[score], table, travellers, &answers.scores.values[score],
               width);
    }
  });
  return answers;
}

}  // namespace nsnt
