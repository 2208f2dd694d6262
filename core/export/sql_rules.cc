#include "core/export/sql_rules.h"

#include <array>
#include <mutex>
#include <optional>

#include "core/export/sql_writer.h"

namespace nsnt {
namespace {

class SqlRules : public RuleTranslator {
 public:
  explicit SqlRules(const Schema& schema) : schema_(schema) {}

  absl::Status Check(v1::SqlDialect dialect) const override {
    return CheckDialect(dialect, "options.dialect");
  }

  std::string Translate(v1::SqlDialect dialect,
                        std::span<const Condition> conditions) const override {
    LazyWriter& lazy = writers_[dialect];
    std::call_once(lazy.made, [&] { lazy.writer.emplace(schema_, SqlSyntax::Of(dialect)); });
    return lazy.writer->Predicate(conditions);
  }

 private:
  struct LazyWriter {
    std::once_flag made;
    std::optional<SqlWriter> writer;
  };

  const Schema& schema_;
  mutable std::array<LazyWriter, v1::SqlDialect_ARRAYSIZE> writers_;
};

}  // namespace

std::unique_ptr<const RuleTranslator> RulesToSql(const Schema& schema) {
  return std::make_unique<SqlRules>(schema);
}

}  // namespace nsnt
