#include "core/export/sql_dialect.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/advice.h"
#include "core/base/decimal.h"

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
  return InvalidArgument(Option(field), " must be sqlite, postgresql, duckdb or mysql");
}

const SqlSyntax& SqlSyntax::Of(v1::SqlDialect dialect) {
  for (const SqlSyntax* syntax : {&kPostgresql, &kDuckdb, &kMysql}) {
    if (syntax->dialect == dialect) return *syntax;
  }
  return kSqlite;
}

std::string SqlSyntax::Identifier(std::string_view name) const {
  return Quoted(name, dialect == v1::SQL_DIALECT_MYSQL ? '`' : '"');
}

std::string SqlSyntax::Text(std::string_view text) const {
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
  // Unmarked, these three would compute in integers or exact decimals.
  if (dialect == v1::SQL_DIALECT_POSTGRESQL) return decimal + "::float8";
  return decimal + (decimal.find('e') == std::string::npos ? "e0" : "");
}

}  // namespace nsnt
