#ifndef NSNT_CORE_MODEL_SHAPE_H_
#define NSNT_CORE_MODEL_SHAPE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "absl/status/status.h"
#include "core/curve/scorecard.h"
#include "core/data/table.h"
#include "core/network/spec.h"
#include "core/objective/trend.h"
#include "core/tree/router.h"
#include "core/tree/tree.h"

namespace nsnt {

class Attributor;
struct Model;
struct Predictor;

// How a predictor, whose tree gives each row its rule, arrives at the row's scores. Immutable and
// thread-safe. The defaults are for a shape whose leaves hold the scores.
//
// An argument that is a tree, predictor or model is the one that this shape belongs to.
class Shape {
 public:
  virtual ~Shape() = default;

  virtual const char* Name() const = 0;

  // Whether a row's score is its leaf's formula plus Curves(). If not, the leaves are empty.
  virtual bool IsExact() const { return true; }

  // The curves that are added to the leaves. There may be no items, and then there may be no
  // weights.
  virtual const Scorecard& Curves() const;

  // The leaf of each of `rows`, and its scores before the floor; or those scores alone.
  virtual LeafAnswers Evaluate(const Tree& tree, const Table& table, RowSpan rows) const;
  virtual ScoreMatrix Scores(const Tree& tree, const Table& table, RowSpan rows) const;

  // Gives the contributions. `model` and `paths`, one for each leaf, must outlive it.
  virtual std::unique_ptr<const Attributor> MakeAttributor(const Model& model,
                                                           std::span<const Path> paths) const = 0;

  // The shape's own part of CheckModel. The objective and the tree are sound.
  virtual absl::Status Check(const Predictor& predictor, const Schema& schema) const = 0;

  // A feature whose trend the structure of a sound predictor does not prove, if there is one.
  // At least one feature has a trend. docs/model-format.md gives the proofs.
  virtual std::optional<int> UnprovedTrend(const Predictor& predictor,
                                           const Trends& trends) const = 0;

  // How many numbers were learned.
  virtual int64_t ParameterCount(const Tree& tree) const;

  // The predictor, which has one score and no scale, with about `shift` added to that.
  virtual Predictor Shifted(const Predictor& predictor, double shift) const;

  // A predictor that treats every row as if it met the rule of `leaf`.
  virtual Predictor OnlyLeaf(const Predictor& predictor, int leaf) const;

  // Calls the function for this shape, with its parts. It is for code that writes a model out in
  // another form, and so must have a case for every shape.
  template <typename OnTree, typename OnNetwork, typename OnCard>
  auto Visit(const OnTree& on_tree, const OnNetwork& on_network, const OnCard& on_card) const {
    const Parts parts = OwnParts();
    if (const auto* spec = std::get_if<const NetworkSpec*>(&parts)) return on_network(**spec);
    if (const auto* card = std::get_if<const Scorecard*>(&parts)) return on_card(**card);
    return on_tree();
  }

 protected:
  using Parts = std::variant<std::monostate, const NetworkSpec*, const Scorecard*>;
  virtual Parts OwnParts() const = 0;
};

// The leaves' formulas give the scores.
std::shared_ptr<const Shape> TreeShape();

// A network gives the scores, and the tree only the rules. `spec` has no step layer, and every
// index in it is in range, as CheckNetwork ensures.
std::shared_ptr<const Shape> NetworkShape(NetworkSpec spec);

// The card's curves are added to the leaves, which are constants: their points.
std::shared_ptr<const Shape> CardShape(Scorecard card);

// Whether a network over `schema` may be built from `spec`. INVALID_ARGUMENT if not.
absl::Status CheckNetwork(const NetworkSpec& spec, const Schema& schema);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_SHAPE_H_
