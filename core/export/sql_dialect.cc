#include "core/export/sql_dialect.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/advice.h"
#include "core/base/decimal.h"
#include "core/base/utf8.h"
#include "core/data/text.h"

namespace nsnt {
namespace {

constexpr SqlSyntax kSqlite = {
    .dialect = v1::SQL_DIALECT_SQLITE,
    .product = "SQLite",
    // Any column may hold text, and a cast makes 0 of one without a number, such as '' or NA.
    .number = "CASE WHEN $0 GLOB '*[0-9]*' THEN CAST($0 AS REAL) END",
    .number_or_flag =
        "CASE WHEN $0 GLOB '*[0-9]*' THEN CAST($0 AS REAL)"
        " WHEN $0 LIKE 'true' THEN 1.0 WHEN $0 LIKE 'false' THEN 0.0 END",
    // SQLite's clock stops at milliseconds, so the fraction of a second is read apart. It makes
    // NULL of a date that it cannot read; a bad JSON path is the one way to raise an error in its
    // place.
    .microseconds =
        "COALESCE(strftime('%s', substr($0, 1, 19) || ltrim(substr($0, 20), '.0123456789')) * 1e6"
        " + round(CAST('0' || substr($0, 20, 7) AS REAL) * 1e6),"
        " json_extract('{}', 'not an ISO 8601 date: ' || NULLIF($0, '')))",
    .text = "CAST($0 AS TEXT)",
    .lower = "LOWER($0)",
    .bytes = "$0",
    .without_zeros = "RTRIM(RTRIM($0, '0'), '.')",
    .fence = "\nLIMIT 9223372036854775807 OFFSET 0",
    .date_note = ""};

constexpr SqlSyntax kPostgresql = {
    .dialect = v1::SQL_DIALECT_POSTGRESQL,
    .product = "PostgreSQL",
    .number = "NULLIF($0::float8, 'NaN')",
    // A boolean has no cast to a double.
    .number_or_flag =
        "NULLIF(REPLACE(REPLACE($0::text, 'true', '1'), 'false', '0')::float8, 'NaN')",
    .microseconds = "ROUND(EXTRACT(EPOCH FROM $0) * 1000000)::float8",
    .text = "$0::text",
    // In a Turkish locale the lower case of I is not i.
    .lower = "LOWER($0 COLLATE \"C\")",
    .bytes = "$0",
    .without_zeros = "RTRIM(RTRIM($0, '0'), '.')",
    .fence = "\nOFFSET 0",
    .date_note = ""};

constexpr SqlSyntax kDuckdb = {.dialect = v1::SQL_DIALECT_DUCKDB,
                               .product = "DuckDB",
                               .number = "NULLIF($0::DOUBLE, 'NaN')",
                               .number_or_flag = "NULLIF($0::DOUBLE, 'NaN')",
                               .microseconds = "epoch_us($0)::DOUBLE",
                               .text = "$0::VARCHAR",
                               .lower = "LOWER($0)",
                               .bytes = "$0",
                               .without_zeros = "RTRIM(RTRIM($0, '0'), '.')",
                               .fence = "",
                               .date_note = ""};

constexpr SqlSyntax kMysql = {
    .dialect = v1::SQL_DIALECT_MYSQL,
    .product = "MySQL or MariaDB",
    .number = "CAST($0 AS DOUBLE)",
    .number_or_flag = "CAST($0 AS DOUBLE)",
    .microseconds = "CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', $0) AS DOUBLE)",
    .text = "CONVERT($0 USING utf8mb4)",
    .lower = "LOWER($0)",
    // The usual collations ignore accents too.
    .bytes = "CAST($0 AS BINARY)",
    .without_zeros = "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM $0))",
    .fence = "\nLIMIT 18446744073709551615",
    // No expression can tell a TIMESTAMP from a DATETIME.
    .date_note = "-- If a column is a TIMESTAMP, first run: SET time_zone = '+00:00'\n"};

constexpr SqlSyntax kSpark = {
    .dialect = v1::SQL_DIALECT_SPARK,
    .product = "Spark",
    .number = "NANVL(CAST($0 AS DOUBLE), NULL)",
    .number_or_flag = "NANVL(CAST($0 AS DOUBLE), NULL)",
    // A cast between times with and without a zone would go by the session's. Outside ANSI mode, a
    // cast makes NULL of a date that it cannot read.
    .microseconds =
        "COALESCE(CAST(CASE WHEN typeof($0) = 'timestamp'"
        " OR typeof($0) LIKE 'string%' AND CAST($0 AS STRING) RLIKE ':.*[-+A-Z]'"
        " THEN unix_micros(TRY_CAST($0 AS TIMESTAMP_LTZ))"
        " ELSE CAST(TRY_CAST($0 AS TIMESTAMP_NTZ) - TIMESTAMP_NTZ '1970-01-01' AS DECIMAL(18, 6))"
        " * 1000000 END AS DOUBLE), CASE WHEN CAST($0 AS STRING) <> ''"
        " THEN raise_error('not an ISO 8601 date: ' || CAST($0 AS STRING)) END)",
    // A column of doubles shows the code 10000000 as 1.0E7. The cast also drops any collation.
    .text =
        "CASE WHEN typeof($0) IN ('float', 'double') AND CAST($0 AS STRING) RLIKE 'E[0-9]|NaN'"
        " THEN CAST(TRY_CAST(CAST($0 AS STRING) AS DECIMAL(38, 1)) AS STRING)"
        " ELSE CAST($0 AS STRING) END",
    .lower = "LOWER($0)",
    .bytes = "$0",
    .without_zeros = "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM $0))",
    .fence = "",
    .date_note = "",
    // Spark would copy every step into a filter on the answers, but moves no filter past a column
    // that is not deterministic. A LIMIT would bring all rows to one executor.
    .last_read =
        "SELECT * FROM (SELECT *, spark_partition_id() AS $0_part FROM $0) WHERE $0_part >= 0"};

constexpr size_t kLongestPostgresqlName = 63;  // In bytes. It drops the rest without an error.

// Shared by the names that the database takes for one.
std::string NameKey(v1::SqlDialect dialect, const std::string& name) {
  if (dialect == v1::SQL_DIALECT_POSTGRESQL) return name.substr(0, kLongestPostgresqlName);
  const bool only_ascii = dialect == v1::SQL_DIALECT_SQLITE || dialect == v1::SQL_DIALECT_DUCKDB;
  return only_ascii ? absl::AsciiStrToLower(name) : FoldText(name);
}

std::string Numbered(v1::SqlDialect dialect, const std::string& name, int number) {
  const std::string suffix = absl::StrCat("_", number);
  if (dialect != v1::SQL_DIALECT_POSTGRESQL) return name + suffix;
  return std::string(FirstBytes(name, kLongestPostgresqlName - suffix.size())) + suffix;
}

std::string Quoted(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

// SQLite rounds a decimal twice, so one nearly halfway between two doubles can become the wrong
// one.
bool IsNearlyHalfway(const std::string& decimal, double value) {
  long double precise = 0;
  std::from_chars(decimal.data(), decimal.data() + decimal.size(), precise);
  return static_cast<double>(precise + (precise - value) / 256) != value;
}

}  // namespace

absl::Status CheckDialect(v1::SqlDialect dialect, const char* field) {
  if (v1::SqlDialect_IsValid(dialect)) return absl::OkStatus();
  return InvalidArgument(Option(field), " must be sqlite, postgresql, duckdb, mysql or spark");
}

const SqlSyntax& SqlSyntax::Of(v1::SqlDialect dialect) {
  for (const SqlSyntax* syntax : {&kPostgresql, &kDuckdb, &kMysql, &kSpark}) {
    if (syntax->dialect == dialect) return *syntax;
  }
  return kSqlite;
}

std::vector<std::string> SqlSyntax::DistinctNames(std::vector<std::string> names) const {
  absl::flat_hash_map<std::string, int> counts;
  absl::flat_hash_map<std::string, int> numbers;
  for (std::string& name : names) {
    // Spark puts a setting or an environment variable in place of ${name}, even within quotes.
    if (dialect == v1::SQL_DIALECT_SPARK) absl::StrReplaceAll({{"${", "$_{"}}, &name);
    ++counts[NameKey(dialect, name)];
  }
  for (std::string& name : names) {
    const std::string own = name;
    const std::string key = NameKey(dialect, own);
    if (counts[key] == 1) continue;
    do {
      name = Numbered(dialect, own, ++numbers[key]);
    } while (!counts.try_emplace(NameKey(dialect, name), 1).second);
  }
  return names;
}

std::string SqlSyntax::Identifier(std::string_view name) const {
  const bool backticks = dialect == v1::SQL_DIALECT_MYSQL || dialect == v1::SQL_DIALECT_SPARK;
  return Quoted(name, backticks ? '`' : '"');
}

std::string SqlSyntax::Text(std::string_view text) const {
  if (dialect == v1::SQL_DIALECT_SPARK) {
    // What a doubled quote or a backslash means depends on the release and on settings.
    const std::string pieces = absl::StrReplaceAll(
        std::string(text), {{"'", "', CHR(39), '"}, {"\\", "', CHR(92), '"}, {"${", "$', '{"}});
    return pieces == text ? Quoted(text, '\'') : absl::StrCat("CONCAT('", pieces, "')");
  }
  // Whether a backslash escapes the next character is a setting in these two.
  const bool plain = text.find('\\') == std::string_view::npos;
  if (dialect == v1::SQL_DIALECT_MYSQL) {
    return plain ? "_utf8mb4" + Quoted(text, '\'')
                 : absl::StrCat("_utf8mb4 X'", absl::BytesToHexString(std::string(text)), "'");
  }
  if (plain || dialect != v1::SQL_DIALECT_POSTGRESQL) return Quoted(text, '\'');
  return "E" + absl::StrReplaceAll(Quoted(text, '\''), {{"\\", "\\\\"}});
}

std::string SqlSyntax::Number(double value) const {
  const std::string decimal = FormatNumber(value);
  if (dialect == v1::SQL_DIALECT_SQLITE) {
    return IsNearlyHalfway(decimal, value) ? absl::StrFormat("%.18e", value) : decimal;
  }
  // Unmarked, the others would compute in integers or exact decimals.
  if (dialect == v1::SQL_DIALECT_POSTGRESQL) return decimal + "::float8";
  if (dialect == v1::SQL_DIALECT_SPARK) return decimal + "D";
  return decimal + (decimal.find('e') == std::string::npos ? "e0" : "");
}

std::string SqlSyntax::Sum(const std::vector<std::string>& terms) const {
  // Spark recurses once for each plus sign, and runs out of stack after some hundreds.
  constexpr size_t kMostSparkTerms = 200;
  if (dialect == v1::SQL_DIALECT_SPARK && terms.size() > kMostSparkTerms) {
    return absl::StrCat("aggregate(array(", absl::StrJoin(terms, ", "), "), 0D, (a, b) -> a + b)");
  }
  std::string sum;
  for (const std::string& term : terms) {
    sum += sum.empty() ? term : term.starts_with('-') ? " - " + term.substr(1) : " + " + term;
  }
  return sum.empty() ? "0" : sum;
}

}  // namespace nsnt
