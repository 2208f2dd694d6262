#ifndef NSNT_CORE_EXPORT_SQL_QUERY_H_
#define NSNT_CORE_EXPORT_SQL_QUERY_H_

#include <string>
#include <vector>

#include "core/export/sql_writer.h"
#include "core/model/model.h"

namespace nsnt {

inline std::string RuleLiteral(int leaf) { return "'" + RuleId(leaf) + "'"; }

// `points`, which are those of the curve of `item`, times its weight in the column of rule ids.
std::string Weighted(const Scorecard& card, size_t item, const std::string& rule,
                     const std::string& points, const SqlSyntax& syntax);

// WholePoints of an expression. Each database's ROUND has its own way with halves.
std::string WholeSql(const std::string& points, const SqlSyntax& syntax);

// A query over the table named input. Each step adds working columns to those of the step before,
// and the first reads the features that the model uses. The model must outlive the query.
class SqlQuery {
 public:
  SqlQuery(const Model& model, const SqlSyntax& syntax);

  const SqlSyntax& Syntax() const { return syntax_; }

  // Writes expressions over the columns of the first step.
  const SqlWriter& Writer() const { return writer_; }

  // Adds a column for each expression, and returns their names.
  std::vector<std::string> AddStep(const char* name, const std::vector<std::string>& expressions);

  std::string Select(const std::vector<std::string>& outputs) const;

 private:
  std::vector<SqlColumn> AddFeatureStep(const Model& model);
  void AddColumns(const char* step, const std::string& columns);

  const SqlSyntax& syntax_;
  const std::string prefix_;  // No feature's name starts with it.
  std::string notes_;
  std::string steps_;
  std::string last_step_ = "input";
  const SqlWriter writer_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_SQL_QUERY_H_
